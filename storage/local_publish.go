package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

func (local) Publish(_ context.Context, staged, target string, how Publishing) error {
	info, err := os.Stat(staged)
	if err != nil {
		return err
	}
	target = resolve(target)
	old, err := os.Stat(target)
	switch {
	case err == nil && os.SameFile(info, old): // a crash came between the link and the removal
		err = os.Remove(staged)
	case how.Extends != nil && !isIdle(target, *how.Extends):
		err = &fs.PathError{Op: "append to", Path: target, Err: ErrInUse}
	case err == nil && how.KeepExisting:
		err = exists(target)
	case err == nil: // a private file stays private
		if err = os.Chmod(staged, old.Mode().Perm()); err == nil {
			err = os.Rename(staged, target)
		}
	default:
		err = publishNew(staged, target, how)
	}
	if err != nil || !how.Durable {
		return err
	}
	return syncFolder(filepath.Dir(target))
}

// isIdle reports whether a file is in the given state, and not seen to be open for writing.
func isIdle(name string, state File) bool {
	if hasWriter(name) {
		return false
	}
	info, err := os.Stat(name)
	if err != nil {
		return state == File{}
	}
	return describe(state.Name, info) == state
}

func exists(target string) error { return &fs.PathError{Op: "publish", Path: target, Err: fs.ErrExist} }

// publishNew tries again where another run removes a folder, for being empty, just as it was made.
func publishNew(staged, target string, how Publishing) (err error) {
	for range 5 {
		if err = makeFolders(filepath.Dir(target), how.Durable); err == nil {
			err = move(staged, target, how.KeepExisting)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

// move keeps an existing target only on a file system with hard links.
func move(from, to string, keepExisting bool) error {
	if keepExisting {
		if err := os.Link(from, to); err == nil {
			return os.Remove(from)
		} else if errors.Is(err, fs.ErrExist) {
			return exists(to)
		}
	}
	return os.Rename(from, to)
}

func makeFolders(dir string, durable bool) error {
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, where a folder is needed", dir)
	}
	parent := filepath.Dir(dir)
	if !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeFolders(parent, durable); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !durable {
		return nil
	}
	return syncFolder(parent)
}

// Remove also takes away the key=value folders that it leaves empty.
func (local) Remove(_ context.Context, name string) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir := filepath.Dir(name)
	for strings.Contains(filepath.Base(dir), "=") && os.Remove(dir+string(filepath.Separator)) == nil { // the separator spares a link
		dir = filepath.Dir(dir)
	}
	return nil
}

const lockInterval = 10 * time.Millisecond

// Lock locks a file beside the named one, which is there only while it is needed.
func (local) Lock(ctx context.Context, name string) (unlock func() error, _ error) {
	name = resolve(name)
	path := filepath.Join(filepath.Dir(name), ".rowmill-lock-"+filepath.Base(name))
	for {
		lock := flock.New(path, flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
			return nil, err
		}
		held, err := lock.Stat()
		if now, statErr := os.Stat(path); err == nil && statErr == nil && os.SameFile(held, now) {
			return func() error {
				_ = os.Remove(path) // which Windows refuses
				return lock.Close()
			}, nil
		}
		if err := errors.Join(err, lock.Close()); err != nil { // else its last owner has removed it
			return nil, err
		}
	}
}
