package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rowmill/rowmill/internal/workdir"
)

// Local is the machine's file system.
func Local() Store { return local{} }

type local struct{}

const durablePrefix = ".rowmill-job-"

func (local) List(ctx context.Context, pattern string) ([]File, error) {
	return tree{os.Stat, os.ReadDir, filepath.Join}.list(ctx, pattern, filepath.ToSlash(pattern))
}

func (local) Read(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return skipTo(f, offset)
}

// resolve follows links, so that publishing replaces the file and not the link to it.
func resolve(target string) string {
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		return resolved
	}
	return target
}

func (local) Identify(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return resolve(filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)))
}

func (local) Workspace(_ context.Context, target, id string, durable bool) (string, error) {
	parent, err := workspaceParent(target, durable)
	if err != nil {
		return "", err
	}
	if !durable {
		return workdir.Make(parent, id)
	}
	dir := filepath.Join(parent, durablePrefix+id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, syncFolder(parent)
}

// workspaceParent returns a folder on the same file system as what will be published.
func workspaceParent(target string, durable bool) (string, error) {
	if strings.HasSuffix(target, "/") {
		folder := filepath.Clean(target)
		if _, err := os.Stat(filepath.Dir(folder)); err != nil {
			return "", err
		}
		return folder, makeFolders(folder, durable)
	}
	if info, err := os.Stat(target); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file, so it cannot be replaced; for a pipe or a device, load to an io.Writer", target)
	}
	parent := filepath.Dir(resolve(target))
	_, err := os.Stat(parent)
	return parent, err
}

func (local) Create(_ context.Context, name string) (Output, error) {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localOutput{File: f, durable: strings.HasPrefix(filepath.Base(filepath.Dir(name)), durablePrefix)}, nil
}

type localOutput struct {
	*os.File
	durable bool
	waiting int  // bytes written since the disk was last set to work
	listed  bool // its folder's entry for it has been synced
}

// Write keeps the disk busy with a file that will be synced, so that the sync has little left to wait for.
func (o *localOutput) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	if o.waiting += n; o.durable && o.waiting >= 8<<20 {
		o.waiting = 0
		startWriteback(o.File)
	}
	return n, err
}

func (o *localOutput) Sync() error {
	if err := o.File.Sync(); err != nil || o.listed {
		return err
	}
	o.listed = true
	return syncFolder(filepath.Dir(o.Name()))
}

func (local) Discard(_ context.Context, workspace string) error { return workdir.Remove(workspace) }

func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // which has no such call
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
