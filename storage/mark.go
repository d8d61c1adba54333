package storage

import (
	"context"
	"errors"
	"io/fs"
)

const markName = "mark"

// Mark leaves a file by which other processes can tell that they have the same staging.
func (s *Staging) Mark(ctx context.Context) error {
	if marked, err := s.Marked(ctx); marked || err != nil {
		return err
	}
	out, err := s.store.Create(ctx, s.path(markName))
	if err != nil {
		return err
	}
	_, err = out.Write([]byte{'\n'})
	return errors.Join(err, out.Close())
}

// Marked reports whether any process has marked this staging.
func (s *Staging) Marked(ctx context.Context) (bool, error) {
	_, err := s.stat(ctx, s.path(markName))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
