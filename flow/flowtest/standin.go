package flowtest

import (
	"context"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A standIn is a loader, and its own target, that takes the place of another. Unlike
// [loader.Memory] it keeps what it has staged from one run to the next, as a disk would.
type standIn struct {
	replaced loader.Loader

	mu        sync.Mutex
	schema    rows.Schema
	staged    [][]rows.Rows // by position; none ever changes
	published rows.Rows
}

var standInFormat = stored.Format[int]{Name: "position of a stand-in", Version: 1}

func (s *standIn) String() string { return s.replaced.String() }

func (s *standIn) Traits() loader.Traits {
	return loader.Traits{Staged: true, Replaces: s.replaced.Traits().Replaces}
}

func (s *standIn) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	s.schema = setup.Schema
	return s, nil
}

func (s *standIn) stage(chunks []rows.Rows) loader.Position {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.staged = append(s.staged, chunks)
	return standInFormat.Encode(len(s.staged) - 1)
}

// at returns the chunks that the positions cover, in a slice of their own.
func (s *standIn) at(positions ...loader.Position) (chunks []rows.Rows, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, position := range positions {
		i, err := standInFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, s.staged[i]...)
	}
	return chunks, nil
}

func (s *standIn) Open(_ context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	w := &standInWriter{target: s}
	if from != nil {
		w.chunks, err = s.at(from)
	}
	return w, err
}

func (s *standIn) Seal(_ context.Context, finished []loader.Position) (loader.Position, error) {
	chunks, err := s.at(finished...)
	return s.stage(chunks), err
}

func (s *standIn) Publish(_ context.Context, sealed loader.Position) error {
	chunks, err := s.at(sealed)
	if s.published = rows.Empty(s.schema); len(chunks) > 0 {
		s.published, err = rows.Concat(chunks...)
	}
	return err
}

func (*standIn) Close(context.Context, bool) error { return nil }

type standInWriter struct {
	target *standIn
	chunks []rows.Rows
}

func (w *standInWriter) Encode(chunk rows.Rows, _ *rows.Arena, _ rows.Fail) (loader.Commit, error) {
	return func(_ context.Context, receipt loader.Receipt) error {
		w.chunks = append(w.chunks, chunk)
		receipt.Written(chunk.Len())
		return nil
	}, nil
}

func (w *standInWriter) Checkpoint(context.Context) (loader.Position, error) {
	return w.target.stage(slices.Clip(w.chunks)), nil
}

func (w *standInWriter) Finish(ctx context.Context) (loader.Position, error) {
	return w.Checkpoint(ctx)
}

func (*standInWriter) Close() error { return nil }
