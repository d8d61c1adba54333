package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// An Extend writes a file that has the rows of old and then those of added, none of them compressed.
// If the two do not go together, it fails before its first write.
type Extend func(w io.Writer, old, added io.Reader) error

const (
	extendTries = 5
	// A file with this suffix says that the staged file of that name is about to be moved to the
	// target. Once the staged file is gone, it therefore has been.
	movingSuffix = ".moving"
)

// PublishAfter replaces the target with one that has a sealed file's rows after its own. Runs that
// do so take turns. However often it is repeated, the rows are added once.
func (s *Staging) PublishAfter(ctx context.Context, sealed File, extend Extend) (err error) {
	unlock, err := s.store.Lock(ctx, s.target)
	if err != nil {
		return err
	}
	defer func() { err = errs.Also(err, unlock()) }()
	if moved, err := s.hasMoved(ctx); moved || err != nil {
		return err
	}
	for try := 1; ; try++ {
		err := s.tryPublishAfter(ctx, sealed, extend)
		if try == extendTries || !errors.Is(err, ErrInUse) {
			return err
		}
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
	}
}

func (s *Staging) hasMoved(ctx context.Context) (bool, error) {
	files, err := s.store.List(ctx, s.workspace)
	return slices.ContainsFunc(files, func(f File) bool {
		staged, marks := strings.CutSuffix(f.Name, movingSuffix)
		return marks && !slices.ContainsFunc(files, func(g File) bool { return g.Name == staged })
	}), err
}

func (s *Staging) tryPublishAfter(ctx context.Context, sealed File, extend Extend) error {
	old, err := s.stat(ctx, s.target)
	whole := sealed
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if old.Size > 0 {
		whole, err = s.Compose(ctx, func(w io.Writer) error { return s.extend(ctx, w, sealed, extend) })
	}
	if err == nil {
		err = s.markMoving(ctx, whole)
	}
	if err != nil {
		return err
	}
	return s.store.Publish(ctx, s.path(whole.Name), s.target, Publishing{Durable: s.durable, Extends: &old})
}

func (s *Staging) markMoving(ctx context.Context, staged File) error {
	mark, err := s.store.Create(ctx, s.path(staged.Name+movingSuffix))
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	if s.durable {
		err = mark.Sync()
	}
	return errors.Join(err, mark.Close())
}

// CheckExtend says why [Staging.PublishAfter] would refuse the target as it is now.
func (s *Staging) CheckExtend(ctx context.Context, sealed File, extend Extend) error {
	old, err := s.stat(ctx, s.target)
	if err == nil && old.Size > 0 {
		r, w := io.Pipe()
		_ = r.Close() // so that the first write ends it
		err = s.extend(ctx, w, sealed, extend)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

func (s *Staging) extend(ctx context.Context, w io.Writer, sealed File, extend Extend) error {
	old, err := s.decompressed(ctx, s.target)
	if err != nil {
		return err
	}
	added, err := s.decompressed(ctx, s.path(sealed.Name))
	if err == nil {
		err = errors.Join(extend(w, old, added), added.Close())
	}
	if err := errors.Join(err, old.Close()); err != nil {
		return fmt.Errorf("appending to %s: %w", s.target, err)
	}
	return nil
}

func (s *Staging) decompressed(ctx context.Context, name string) (io.ReadCloser, error) {
	r, err := s.store.Read(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	return Decompress(s.target, r)
}
