package extractor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/rows"
)

func (s *csvSource) Guessing() bool { return !s.Settled && len(s.guessed(rows.ColumnSet{})) > 0 }

func (s *csvSource) guessed(among rows.ColumnSet) (names []string) {
	for _, c := range s.Table.Columns {
		if c.Guessed() && among.Has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Survey first tries the guess, which is quick and most often right.
// Only the columns that it does not fit are read again, for their evidence.
func (s *csvSource) Survey(ctx context.Context, scan Scan, workers int) error {
	guess, guessed := s.Table, s.guessed(scan.Columns)
	var mu sync.Mutex
	var misfits []string
	decoder := guess.Decoder(rows.Only(guessed...), ErrMisfit)
	var err error
	if len(guessed) > 0 {
		err = s.visit(ctx, scan, workers, func(b csvBlock) bool {
			found := decoder.Misfits(b.Scratch, b.file, b.Block, b.limit)
			mu.Lock()
			defer mu.Unlock()
			misfits = slices.Compact(slices.Sorted(slices.Values(append(found, misfits...))))
			return len(misfits) < len(guessed)
		})
	}
	wider := guess
	if wanted := rows.Only(misfits...); err == nil && len(misfits) > 0 {
		evidence := make([]csvread.Finding, len(guess.Columns))
		err = s.visit(ctx, scan, workers, func(b csvBlock) bool {
			found := guess.Observe(b.Scratch, b.file, b.Block, wanted, b.limit)
			mu.Lock()
			defer mu.Unlock()
			for k, e := range found {
				evidence[k] = evidence[k].Join(e)
			}
			return true
		})
		wider = guess.Widen(evidence)
	}
	if err == nil {
		s.Table, s.Settled = wider, true
	}
	return err
}

// visit shows the blocks of a scan to several goroutines, until look returns false or the text is malformed.
func (s *csvSource) visit(ctx context.Context, scan Scan, workers int, look func(csvBlock) (goOn bool)) error {
	cutter, err := s.scanBlocks(scan, func(b csvBlock) (Decoded, error) {
		if !look(b) {
			return Decoded{}, io.EOF
		}
		return Decoded{}, nil
	})
	if err != nil {
		return err
	}
	var mu sync.Mutex
	var end error // the first reason to stop
	next := func(arena *rows.Arena, last error) (piece Piece) {
		mu.Lock()
		defer mu.Unlock()
		if end = cmp.Or(end, last, context.Cause(ctx)); end == nil {
			arena.Reset()
			piece, end = cutter.Cut(ctx, Memory{arena, arena})
		}
		return piece
	}
	var group sync.WaitGroup
	for range max(workers, 1) {
		group.Go(func() {
			var arena rows.Arena
			var err error
			for piece := next(&arena, nil); piece != nil; piece = next(&arena, err) {
				_, err = piece.Decode()
			}
		})
	}
	group.Wait()
	if _, malformed := errors.AsType[*rows.ValueError](end); malformed || end == io.EOF { //nolint:errorlint // as Cutter has it
		end = nil
	}
	return errors.Join(end, cutter.Close())
}
