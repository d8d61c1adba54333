package testformat

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// Lines returns a source's rows as lines of JSON, without the last line end.
func Lines(ctx context.Context, e extractor.Extractor, options ...flow.Option) (string, flow.Report, error) {
	var text strings.Builder
	report, err := flow.Extract(e).Load(loader.NDJSONTo(&text)).Run(ctx, options...)
	return strings.TrimSuffix(text.String(), "\n"), report, err
}

// Reads fails the test unless the source gives these lines of JSON. It returns the run's notes.
func Reads(t testing.TB, e extractor.Extractor, want ...string) string {
	t.Helper()
	got, report, err := Lines(t.Context(), e)
	if err != nil || got != strings.Join(want, "\n") {
		t.Errorf("got\n%.2000s\nand the error %v, want\n%.2000s", got, err, strings.Join(want, "\n"))
	}
	return strings.Join(report.Notes, "\n")
}

// Refuses fails the test unless reading the source fails with an error that holds want.
func Refuses(t testing.TB, e extractor.Extractor, want string) {
	t.Helper()
	if got, _, err := Lines(t.Context(), e); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %.200q and the error %v, want an error with %q", got, err, want)
	}
}

// Write loads a flow to a new file, and returns its path.
func Write[L loader.Loader](t testing.TB, f flow.Flow, to func(path string) L, options ...flow.Option) (string, error) {
	path := filepath.Join(t.TempDir(), "out")
	_, err := f.Load(to(path)).Run(t.Context(), options...)
	return path, err
}

// Documents reads lines of JSON.
func Documents(lines ...string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.Join(lines, "\n"))))
}

// Survives fails the test if reading a source, which may be damaged in any way, panics.
func Survives(t testing.TB, e extractor.Extractor) {
	t.Helper()
	if _, _, err := Lines(t.Context(), e); err != nil && strings.Contains(err.Error(), "panic") {
		t.Fatal(err)
	}
}
