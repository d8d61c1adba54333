package loadertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A fake is a loader, and its own target, that makes every promise and has at most one flaw.
// A position is the number of a file, and how many of its chunks count.
type fake struct {
	flaw  string
	stop  chan struct{}
	mu    sync.Mutex
	files [][]rows.Rows
	shown []rows.Rows
}

func (*fake) String() string { return "fake" }

func (f *fake) Traits() loader.Traits {
	if f.flaw == "is not idempotent" {
		return loader.Traits{Idempotent: true}
	}
	return loader.Traits{Staged: true, Borrows: true}
}

func (f *fake) Prepare(context.Context, loader.Setup) (loader.Target, error) {
	if f.flaw == "clears when prepared" {
		f.shown = nil
	}
	return f, nil
}

func (f *fake) Close(_ context.Context, keepStaged bool) error {
	if f.flaw == "publishes on Close" && len(f.files) > 0 {
		f.shown = f.files[0]
	} else if f.flaw == "forgets what it sealed" && keepStaged {
		clear(f.files[len(f.files)-1])
	}
	return nil
}

func (f *fake) add(chunks []rows.Rows) loader.Position {
	f.files = append(f.files, slices.Clone(chunks))
	return loader.Position{byte(len(f.files) - 1), byte(len(chunks))}
}

func (f *fake) at(p loader.Position) []rows.Rows {
	switch {
	case p == nil && f.flaw == "keeps an earlier generation":
		return slices.Concat(f.files...)
	case p == nil:
		return nil
	case f.flaw == "keeps later rows":
		return f.files[p[0]]
	}
	return f.files[p[0]][:p[1]]
}

func (f *fake) Open(_ context.Context, partition int, from loader.Position) (loader.Writer, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.flaw == "clears all for a new partition" && partition > 0 {
		for _, file := range f.files {
			clear(file)
		}
	}
	if f.flaw == "leaks a goroutine" {
		go func() { <-f.stop }()
	}
	if f.flaw == "reopens its file" && from != nil {
		f.files[from[0]] = f.at(from)
		return fakeWriter{f, from[0]}, nil
	}
	return fakeWriter{f, f.add(f.at(from))[0]}, nil
}

func (f *fake) Seal(_ context.Context, finished []loader.Position) (loader.Position, error) {
	if f.flaw == "seals in order of time" {
		slices.SortFunc(finished, slices.Compare)
	}
	var all []rows.Rows
	for _, p := range finished {
		all = append(all, f.at(p)...)
	}
	if f.flaw == "refuses no rows" && len(all) == 0 {
		return nil, errors.New("no rows")
	} else if f.flaw == "shows when sealed" {
		f.shown = all
	}
	return f.add(all), nil
}

func (f *fake) Publish(_ context.Context, sealed loader.Position) error {
	switch f.flaw {
	case "is not idempotent":
	case "appends on Publish":
		f.shown = append(f.shown, f.at(sealed)...)
	default:
		f.shown = f.at(sealed)
	}
	return nil
}

type fakeWriter struct {
	*fake
	file byte
}

func (w fakeWriter) put(chunk rows.Rows) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files[w.file] = append(w.files[w.file], chunk); w.flaw == "is not idempotent" {
		w.shown = append(w.shown, chunk)
	}
}

func (w fakeWriter) Encode(chunk rows.Rows, scratch *rows.Arena, _ rows.Fail) (_ loader.Commit, err error) {
	if w.flaw != "keeps scratch" {
		scratch = nil
	}
	if w.flaw != "keeps a borrowed chunk" {
		chunk, err = rows.ConcatIn(scratch, []rows.Rows{chunk.Slice(0, 1), chunk.Slice(1, chunk.Len())})
	}
	if w.flaw == "writes in Encode" {
		w.put(chunk)
	}
	return func(ctx context.Context, receipt loader.Receipt) error {
		if w.flaw != "writes in Encode" && (w.flaw != "hides a cancel" || ctx.Err() == nil) && (w.flaw != "needs every column" || chunk.Schema().Len() == 3) {
			w.put(chunk)
		}
		if w.flaw != "counts nothing" {
			receipt.Written(chunk.Len())
		}
		return nil
	}, err
}

func (w fakeWriter) Checkpoint(context.Context) (loader.Position, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return loader.Position{w.file, byte(len(w.files[w.file]))}, nil
}

func (w fakeWriter) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }

func (fakeWriter) Close() error { return nil }

func fakeSuite(flaw string) Suite {
	return Suite{New: func(t *testing.T) (loader.Loader, Read) {
		f := &fake{flaw: flaw, stop: make(chan struct{})}
		t.Cleanup(func() { close(f.stop) })
		return f, func() (rows.Rows, error) { return rows.Concat(f.shown...) }
	}}
}

func TestASoundLoaderPassesEveryCheck(t *testing.T) {
	for _, c := range checks {
		if err := fakeSuite("").check(t, c.run); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestEachCheckCanFail(t *testing.T) {
	type flaw struct{ name, message string }
	flaws := map[string][]flaw{
		"Empty":           {{"refuses no rows", "Seal: no rows"}},
		"Values":          {{"needs every column", "want 40, got 39"}, {"counts nothing", "count 0 rows"}},
		"Uncommitted":     {{"writes in Encode", "want 10, got 20"}},
		"Partitions":      {{"seals in order of time", "in partitions"}},
		"Borrows":         {{"keeps a borrowed chunk", "memory is reused"}, {"keeps scratch", "memory is reused"}},
		"Staged":          {{"shows when sealed", "before Publish"}},
		"FailedRun":       {{"clears when prepared", "want 10, got 0"}},
		"EarlyExit":       {{"publishes on Close", "after a run that failed"}, {"leaks a goroutine", "unexpected goroutines"}},
		"Cancel":          {{"hides a cancel", "want 20, got 10"}},
		"RepeatedPublish": {{"appends on Publish", "want 20, got 40"}, {"forgets what it sealed", "want 20, got 0"}},
		"Resume":          {{"keeps later rows", "after two restarts"}, {"is not idempotent", "after two restarts"}},
		"AtOnce":          {{"clears all for a new partition", "have run at once"}},
		"StaleWriter":     {{"reopens its file", "still alive"}},
		"StartOver":       {{"keeps an earlier generation", "want 20, got 40"}, {"is not idempotent", "want 20, got 40"}},
	}
	for _, c := range checks {
		if len(flaws[c.name]) == 0 {
			t.Errorf("no flaw shows that %s can fail", c.name)
		}
		for _, f := range flaws[c.name] {
			if err := fakeSuite(f.name).check(t, c.run); !strings.Contains(fmt.Sprint(err), f.message) {
				t.Errorf("%s, of a loader that %s: want %q in: %v", c.name, f.name, f.message, err)
			}
		}
	}
}
