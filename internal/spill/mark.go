package spill

import (
	"context"
	"errors"
	"io/fs"
)

const markName = "mark"

// Mark leaves a file by which other processes can tell that they have the same folder.
func (s *Space) Mark(ctx context.Context) error {
	if err := s.FindMark(ctx); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path, err := s.path(ctx, markName)
	if err != nil {
		return err
	}
	out, err := s.env.Store.Create(ctx, path)
	if err != nil {
		return err
	}
	_, err = out.Write([]byte{'\n'})
	return errors.Join(err, out.Close())
}

// FindMark returns an fs.ErrNotExist if the folder is not one that was marked.
func (s *Space) FindMark(ctx context.Context) error {
	path, err := s.path(ctx, markName)
	if err == nil {
		_, err = s.env.Store.List(ctx, path)
	}
	return err
}
