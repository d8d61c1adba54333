package extractortest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// A fake is an extractor, and its own source, that has every ability and at most one flaw.
type fake struct {
	flaw string
	held rows.Rows
	stop chan struct{}
}

func (f fake) String() string              { return "fake" }
func (f fake) Close(context.Context) error { return nil }
func (f fake) State() ([]byte, error)      { return []byte(fmt.Sprint(slices.Collect(f.held.All()))), nil }

func (f fake) Schema() rows.Schema {
	if f.flaw == "misstates a type" {
		return f.held.Schema().With("id", entry.Int32Type)
	}
	return f.held.Schema()
}

func (f fake) Open(_ context.Context, saved []byte) (extractor.Source, error) {
	switch {
	case f.flaw == "refuses no rows" && f.held.Len() == 0:
		return nil, errors.New("no rows")
	case f.flaw != "ignores changes" && saved != nil && string(saved) != fmt.Sprint(slices.Collect(f.held.All())):
		return nil, errors.New("changed")
	}
	return f, nil
}

func (f fake) Split(_ context.Context, n int) (parts [][]byte, _ error) {
	if f.flaw == "makes too many parts" {
		n++
	}
	for i := range n {
		from, to := i*f.held.Len()/n, (i+1)*f.held.Len()/n
		if f.flaw == "overlaps parts" && from > 0 {
			from--
		}
		parts = append(parts, []byte{byte(from), byte(to)})
	}
	return parts, nil
}

func (f fake) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	c := &fakeCutter{fake: f, scan: scan, to: f.held.Len(), done: make(chan struct{})}
	if scan.Part != nil {
		c.from, c.to = int(scan.Part[0]), int(scan.Part[1])
	}
	if scan.From != nil {
		if c.from = int(scan.From[0]); f.flaw == "resumes past its part" {
			c.to = f.held.Len()
		}
	}
	if f.flaw == "stops short of a limit" && scan.Limit > 0 {
		c.to = min(c.to, int(scan.Limit)-1)
	}
	go func() {
		select {
		case <-c.done:
		case <-f.stop:
		}
	}()
	return c, nil
}

type fakeCutter struct {
	fake
	scan     extractor.Scan
	from, to int
	done     chan struct{}
	latest   fakePiece
}

func (c *fakeCutter) Close() error {
	if c.flaw != "leaks on an early exit" || c.from == c.to {
		close(c.done)
	}
	return nil
}

func (c *fakeCutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	if c.from == c.to || c.flaw == "ends when cancelled" && ctx.Err() != nil {
		return nil, io.EOF
	}
	c.latest = fakePiece{c, memory, c.from, min(c.from+7, c.to)}
	if c.from = c.latest.end; c.flaw == "reuses its piece" {
		return &c.latest, nil
	}
	return c.latest, nil
}

type fakePiece struct {
	cutter     *fakeCutter
	memory     extractor.Memory
	start, end int
}

func (p fakePiece) Position() []byte {
	if p.cutter.flaw == "gives a piece's end" {
		return []byte{byte(p.end)}
	}
	return []byte{byte(p.start)}
}

func (p fakePiece) Decode() (_ extractor.Decoded, err error) {
	chunk, scan := p.cutter.held.Slice(p.start, p.end), p.cutter.scan
	switch p.cutter.flaw {
	case "builds in scratch":
		chunk, err = rows.ConcatIn(p.memory.Scratch, []rows.Rows{chunk.Select("id").Slice(0, 1), chunk.Select("id").Slice(1, chunk.Len())})
		chunk = p.cutter.held.Slice(p.start, p.end).With("id", *chunk.Column(0))
	case "fills nulls":
		chunk = chunk.With("amount", rows.ColumnOf(nil, slices.Repeat([]entry.Value{entry.Float("", 0).Value}, chunk.Len())))
	case "numbers each chunk from 0":
		return extractor.Decoded{Chunks: []rows.Rows{chunk.Slice(0, 1).WithOrigin(nil, 0), chunk.Slice(1, chunk.Len()).WithOrigin(nil, 0)}}, nil
	case "needs a column":
		if !scan.Columns.Has("id") {
			chunk = chunk.Slice(0, 0)
		}
	case "finds no nulls":
		if len(scan.Where) > 0 && scan.Where[0].Test == rows.IsNull {
			chunk = chunk.Slice(0, 0)
		}
	}
	return extractor.Decoded{Chunks: []rows.Rows{chunk.WithOrigin(nil, 0)}}, err
}

func fakeSuite(flaw string) Suite {
	return Suite{New: func(t *testing.T) Put {
		stop := make(chan struct{})
		t.Cleanup(func() { close(stop) })
		return func(chunk rows.Rows) extractor.Extractor { return fake{flaw, chunk, stop} }
	}}
}

func TestASoundExtractorPassesEveryCheck(t *testing.T) {
	for _, c := range checks {
		if err := fakeSuite("").check(t, c.run); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	type flaw struct{ name, message string }
	flaws := map[string][]flaw{
		"Empty": {{"refuses no rows", "Open: no rows"}},
		"Values": {
			{"fills nulls", "rows differ"}, {"misstates a type", "the source's schema is"}, {"reuses its piece", "rows differ"},
			{"builds in scratch", "rows differ"}, {"numbers each chunk from 0", "follows record 0"},
		},
		"EarlyExit": {{"leaks on an early exit", "unexpected goroutines"}},
		"Cancel":    {{"ends when cancelled", "cancelled scan that gave no error"}},
		"Columns":   {{"needs a column", "with the columns"}},
		"Limit":     {{"stops short of a limit", "with the limit 1"}},
		"Where":     {{"finds no nulls", "name is null"}},
		"Split":     {{"overlaps parts", "parts of Split(2)"}, {"makes too many parts", "gave 3 parts"}},
		"Resume":    {{"gives a piece's end", "restart at row 1"}, {"resumes past its part", "want 20, got 40"}},
		"Changed":   {{"ignores changes", "has changed"}},
	}
	for _, c := range checks {
		if len(flaws[c.name]) == 0 {
			t.Errorf("no flaw shows that %s can fail", c.name)
		}
		for _, f := range flaws[c.name] {
			if err := fakeSuite(f.name).check(t, c.run); !strings.Contains(fmt.Sprint(err), f.message) {
				t.Errorf("%s, of an extractor that %s: want %q in: %v", c.name, f.name, f.message, err)
			}
		}
	}
}
