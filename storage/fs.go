package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
)

// FS reads the files of fsys, such as an embed.FS or a *zip.Reader. Nothing can be written to it.
func FS(fsys fs.FS) Store { return readOnly{fsys} }

type readOnly struct{ fsys fs.FS }

var errReadOnly = fmt.Errorf("an fs.FS cannot be written to: %w", errors.ErrUnsupported)

func (s readOnly) List(ctx context.Context, pattern string) ([]File, error) {
	if pattern != "" {
		pattern = path.Clean(pattern)
	}
	return tree{
		stat:    func(name string) (fs.FileInfo, error) { return fs.Stat(s.fsys, name) },
		readDir: func(name string) ([]fs.DirEntry, error) { return fs.ReadDir(s.fsys, name) },
		join:    path.Join,
	}.list(ctx, pattern, pattern)
}

func (s readOnly) Read(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := s.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	return skipTo(f, offset)
}

func skipTo(f fs.File, offset int64) (_ io.ReadCloser, err error) {
	if seeker, ok := f.(io.Seeker); ok && offset > 0 {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else if offset > 0 {
		_, err = io.Copy(io.Discard, io.LimitReader(f, offset))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (readOnly) Workspace(context.Context, string, string, bool) (string, error) {
	return "", errReadOnly
}
func (readOnly) Create(context.Context, string) (Output, error)            { return nil, errReadOnly }
func (readOnly) Publish(context.Context, string, string, Publishing) error { return errReadOnly }
func (readOnly) Remove(context.Context, string) error                      { return errReadOnly }
func (readOnly) Lock(context.Context, string) (func() error, error)        { return nil, errReadOnly }
func (readOnly) Discard(context.Context, string) error                     { return errReadOnly }
