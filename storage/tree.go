package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
)

// A tree is a file system with real folders.
type tree struct {
	stat    func(name string) (fs.FileInfo, error)
	readDir func(name string) ([]fs.DirEntry, error)
	join    func(names ...string) string
}

// list is [Store.List]. slashed is the name with forward slashes.
func (t tree) list(ctx context.Context, name, slashed string) ([]File, error) {
	pattern := Folder(name)
	info, err := t.stat(name)
	if err == nil && !info.IsDir() {
		return []File{describe(name, info)}, nil
	} else if err != nil && IsGlob(name) {
		pattern, err = Glob(slashed)
	}
	if err != nil {
		return nil, err
	}
	files, err := t.walk(ctx, pattern, "", nil)
	if err != nil {
		return nil, err
	}
	return Listing(name, files)
}

func (t tree) walk(ctx context.Context, p Pattern, folder string, files []File) ([]File, error) {
	entries, err := t.readDir(t.join(cmp.Or(p.Root, "."), folder))
	if errors.Is(err, fs.ErrNotExist) {
		return files, nil
	} else if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	for _, e := range entries {
		below := path.Join(folder, e.Name())
		matches, enters := p.Matches(below), p.Enters(below)
		if !matches && !enters {
			continue
		}
		name := t.join(p.Root, below)
		info, err := t.stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist) && e.Type() == fs.ModeSymlink && matches:
			return nil, fmt.Errorf("%s is a broken link", name) // which must not pass for an empty folder
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, err
		case info.IsDir() && enters:
			if files, err = t.walk(ctx, p, below, files); err != nil {
				return nil, err
			}
		case info.Mode().IsRegular() && matches:
			files = append(files, describe(name, info))
		}
	}
	return files, nil
}

func describe(name string, info fs.FileInfo) File {
	return File{name, info.Size(), strconv.FormatInt(info.ModTime().UnixNano(), 10), !info.Mode().IsRegular()}
}

func notFound(pattern string) error {
	return &fs.PathError{Op: "list", Path: pattern, Err: fs.ErrNotExist}
}
