package loader

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A series writes the files of one folder, starting another whenever one is full.
type series struct {
	target *folderTarget
	setup  Setup
	folder string
	files  []namedFile

	// Of the file in hand.
	staging *storage.Staging
	file    FileTarget
	writer  Writer // nil between files
	ahead   []*encoding
	rows    int64
	// A format's bytes are known only once they are written. So a file is filled in steps, each
	// of which is expected to take most of the room that is left. These count the chunks' own bytes.
	taken, allowed float64
	growth         float64 // a file's bytes for each of those, or 0 until it is known
}

func (t *folderTarget) newSeries(columns []entry.Field) *series {
	setup := t.setup
	setup.Schema, setup.Partitions, setup.Memory = rows.NewSchema(columns...), 1, setup.Memory/filesAtOnce
	setup.Restartable, setup.Skipping = false, false
	return &series{target: t, setup: setup}
}

func (s *series) writeAll(ctx context.Context, chunks <-chan rows.Rows) (_ []namedFile, err error) {
	for chunk := range chunks {
		if err = s.write(ctx, chunk); err != nil {
			break
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err == nil && s.writer != nil {
		err = s.finish(ctx)
	}
	if err = errs.Also(err, s.close()); err != nil {
		return nil, fmt.Errorf("%s%s: %w", s.target.Path, s.folder, err)
	}
	return s.files, nil
}

func (s *series) write(ctx context.Context, chunk rows.Rows) error {
	chunk = chunk.Keep(func(name string) bool { return s.setup.Schema.Index(name) >= 0 })
	rowSize := max(float64(chunk.Size())/float64(max(chunk.Len(), 1)), 1)
	for from := 0; from < chunk.Len(); {
		n, err := s.room(ctx, chunk.Len()-from, rowSize)
		if err == nil && n == 0 {
			err = s.finish(ctx)
		} else if err == nil {
			err = s.encode(ctx, chunk.Slice(from, from+n))
			from, s.rows, s.taken = from+n, s.rows+int64(n), s.taken+float64(n)*rowSize
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// room returns how many of n rows to write next, or 0 if the file is full.
func (s *series) room(ctx context.Context, n int, rowSize float64) (int, error) {
	if s.writer == nil {
		if err := s.open(ctx); err != nil {
			return 0, err
		}
	}
	if most := s.target.maxRows; most > 0 {
		n = int(min(int64(n), most-s.rows))
	}
	most := float64(s.target.maxBytes)
	if most == 0 || n == 0 {
		return n, nil
	}
	if s.taken+rowSize > s.allowed {
		left := most
		if s.rows > 0 {
			size, err := s.size(ctx)
			s.growth, left = max(size, 1)/s.taken, most-size
			if err != nil || left < most/16 || left < s.growth*rowSize {
				return 0, err
			}
		}
		const share, worstGrowth = 0.75, 24
		s.allowed = s.taken + share*left/cmp.Or(s.growth, worstGrowth)
	}
	return int(max(min(float64(n), (s.allowed-s.taken)/rowSize), 1)), nil
}

func (s *series) size(ctx context.Context) (float64, error) {
	err := s.commit(ctx, 0)
	if c, ok := s.writer.(Checkpointer); ok && err == nil {
		_, err = c.Checkpoint(ctx)
	}
	return float64(s.staging.Written()), err
}

func (s *series) open(ctx context.Context) error {
	s.staging, s.rows, s.taken, s.allowed = s.target.staging.Fork(), 0, 0, 0
	s.file = s.target.format.Start(s.staging, s.setup)
	w, err := s.file.Open(ctx, 0, nil)
	if err == nil {
		s.writer = w
	}
	return err
}

// An encoding is a chunk that is being encoded in the background.
type encoding struct {
	done    sync.WaitGroup
	scratch *rows.Arena
	commit  Commit
	err     error
}

var arenas = sync.Pool{New: func() any { return new(rows.Arena) }}

func (s *series) encode(ctx context.Context, chunk rows.Rows) error {
	e, w := &encoding{scratch: arenas.Get().(*rows.Arena)}, s.writer
	e.scratch.Reset()
	e.done.Go(func() {
		commit, err := w.Encode(chunk, e.scratch, e.fail)
		e.commit, e.err = commit, cmp.Or(e.err, err)
	})
	s.ahead = append(s.ahead, e)
	return s.commit(ctx, s.setup.Workers)
}

// No row can be skipped any more: it has been counted as written.
func (e *encoding) fail(_ int, err error) bool {
	e.err = cmp.Or(e.err, error(rows.Locate(err, rows.Place{})))
	return false
}

func (*encoding) Written(int)                    {}
func (*encoding) Refused(_ int, err error) error { return err }

// commit writes the oldest chunks, until no more than keep are left.
func (s *series) commit(ctx context.Context, keep int) error {
	for ; len(s.ahead) > keep; s.ahead = s.ahead[1:] {
		e := s.ahead[0]
		if e.done.Wait(); e.err == nil {
			e.err = e.commit(ctx, e)
		}
		if e.err != nil {
			return e.err
		}
		arenas.Put(e.scratch)
	}
	return nil
}

func (s *series) finish(ctx context.Context) error {
	if err := s.commit(ctx, 0); err != nil {
		return err
	}
	position, err := s.writer.Finish(ctx)
	if err := errs.Also(err, s.close()); err != nil {
		return err
	}
	sealed, err := s.file.Seal(ctx, []Position{position})
	s.files = append(s.files, namedFile{s.folder, sealed})
	return err
}

func (s *series) close() error {
	for _, e := range s.ahead {
		e.done.Wait()
	}
	w := s.writer
	if s.writer, s.ahead = nil, nil; w == nil {
		return nil
	}
	return w.Close()
}
