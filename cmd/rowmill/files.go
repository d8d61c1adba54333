package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/storage"
)

// standardStream is the path of standard input and output.
const standardStream = "-"

// files is where a format reads or writes: a path in a store, or a standard stream.
type files struct {
	store  storage.Store
	path   string
	bucket string // the start of the store's URLs, or "" for the local disk
	stdin  io.Reader
	stdout io.Writer
}

func openFiles(ctx context.Context, s *session, address string) (files, error) {
	if rest, ok := strings.CutPrefix(address, "s3://"); ok {
		return openBucket(ctx, s, rest)
	}
	return files{store: storage.Local(), path: address}, nil
}

// fullName is the same for all spellings of a path.
func (f files) fullName(path string) string {
	if f.bucket != "" {
		return f.bucket + strings.TrimSuffix(path, "/")
	}
	return localName(path)
}

func localName(path string) string { return filepath.ToSlash(storage.Identify(storage.Local(), path)) }

func fileSource(ctx context.Context, s *session, f *flags, address string) (in source, err error) {
	at, paths := files{}, []string{address}
	if address == standardStream {
		at.stdin = interruptible(ctx, os.Stdin)
	} else {
		if at, err = openFiles(ctx, s, address); err != nil {
			return in, err
		}
		if in.files, err = at.store.List(ctx, at.path); err != nil {
			return in, err
		}
		in.name, paths = at.fullName(at.path), nil
		for i, file := range in.files {
			paths, in.files[i].Name = append(paths, file.Name), at.fullName(file.Name)
		}
	}
	format, err := chooseFormat(f, "from", paths...)
	if err != nil {
		return in, err
	}
	if format.read == nil {
		return in, usagef("%s can be written but not read", format)
	}
	in.kind, in.extractor = format.String(), format.read(f, at)
	return in, nil
}

// interruptible lets a signal end the wait for a pipe or a terminal.
func interruptible(ctx context.Context, file *os.File) io.Reader {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file
	}
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, file)
		w.CloseWithError(err)
	}()
	return r
}

func fileTarget(ctx context.Context, s *session, f *flags, address string) (target, error) {
	format, err := chooseFormat(f, "to", address)
	if err != nil {
		return target{}, err
	}
	if address == standardStream {
		return target{end: end{kind: format.String() + " on standard output"}, loader: format.write(f, files{stdout: os.Stdout})}, nil
	}
	at, err := openFiles(ctx, s, address)
	if err != nil {
		return target{}, err
	}
	if info, err := os.Stat(address); err == nil && !info.Mode().IsRegular() {
		if !info.IsDir() {
			return target{}, usagef("%s is a pipe or a device; write to - and redirect that", address)
		}
		at.path = filepath.Clean(address) + "/"
	}
	return target{
		end:    end{format.String(), at.fullName(at.path)},
		loader: format.write(f, at),
		adds:   f.given("append"),
		exists: func(ctx context.Context) (bool, error) {
			_, err := at.store.List(ctx, at.path)
			if errors.Is(err, fs.ErrNotExist) {
				return false, nil
			}
			return true, err
		},
	}, nil
}

// checkApart refuses an output that would replace the input, or be read back as a part of it.
// The name is "" for standard output, which the shell may have sent to a file.
func checkApart(in source, name string) error {
	if name != "" && (name == in.name || name == in.database) {
		return usagef("%s is both the input and an output; write to another place", name)
	}
	stdout, _ := os.Stdout.Stat()
	for _, file := range in.files {
		overlaps := name != "" && strings.HasPrefix(file.Name+"/", name+"/")
		if name == "" && stdout != nil && stdout.Mode().IsRegular() {
			info, err := os.Stat(file.Name)
			overlaps = err == nil && os.SameFile(info, stdout)
		}
		if overlaps {
			return usagef("%s is both an input and an output; write to another place", file.Name)
		}
	}
	return nil
}
