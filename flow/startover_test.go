package flow_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestStartOverTakesACorrection(t *testing.T) {
	for name, c := range map[string]struct {
		correct func(extractor.CSVExtractor, string) flow.Flow
		want    string
	}{
		"option": {func(e extractor.CSVExtractor, _ string) flow.Flow {
			return flow.Extract(e.NullWords("?"))
		}, "id,n\n1,1\n2,\n3,3\n4,\n"},
		"calls": {func(e extractor.CSVExtractor, _ string) flow.Flow {
			return flow.Extract(e.NullWords("?")).With("id", expr.Col("id").Neg()).Drop("n")
		}, "id\n-1\n-2\n-3\n-4\n"},
		"file": {func(e extractor.CSVExtractor, path string) flow.Flow {
			if err := os.WriteFile(path, []byte("id,n\n10,1\n20,2\n30,3\n40,4\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			return flow.Extract(e)
		}, "id,n\n10,1\n20,2\n30,3\n40,4\n"},
	} {
		t.Run(name, func(t *testing.T) {
			in, folder := write(t, "in.csv", "id,n\n1,1\n2,?\n3,3\n4,?\n"), t.TempDir()
			out, rejects := filepath.Join(folder, "out.csv"), filepath.Join(folder, "rejects.ndjson")
			source := extractor.CSV(in).Schema(rows.NewSchema().With("n", entry.Int64Type))
			options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(1), flow.Skip(1, loader.NDJSON(rejects))}
			report, err := flow.Extract(source).Load(loader.CSV(out)).Run(t.Context(), options...)
			if !errors.Is(err, batch.ErrSkipLimit) || !strings.HasPrefix(report.String(), "read 2 of 3, wrote 2, skipped 1 in") {
				t.Fatal(report, err)
			}

			f := c.correct(source, in).Load(loader.CSV(out))
			_, err = f.Run(t.Context(), options...)
			wantError(t, err, "once with flow.StartOver")

			options = append(options, flow.StartOver())
			report, err = f.Run(t.Context(), options...)
			if err != nil || !strings.HasPrefix(report.String(), "read 4, wrote 4 in") {
				t.Fatal(report, err)
			}
			if got := read(t, out) + read(t, rejects); got != c.want {
				t.Errorf("got %q", got)
			}
			if left, err := os.ReadDir(folder); len(left) != 2 {
				t.Errorf("the folder has %v, %v", left, err)
			}
			if _, err := f.Run(t.Context(), options...); !errors.Is(err, batch.ErrAlreadyComplete) {
				t.Errorf("a completed instance gave %v", err)
			}
		})
	}
}

func TestRunThatStartedOverResumes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	out, job := loader.CSV(path), flow.Job(batch.InMemory(), "job", nil)
	changed := ids(5).Filter(expr.Col("id").Gt(1))
	_, first := ids(5).Map(failOn(3)).Load(out).Run(t.Context(), job, flow.ChunkSize(1))
	_, second := changed.Map(failOn(4)).Load(out).Run(t.Context(), job, flow.ChunkSize(1), flow.StartOver())
	if !errors.Is(first, errBoom) || !errors.Is(second, errBoom) {
		t.Fatal(first, second)
	}
	report, err := changed.Map(failOn(2)).Load(out).Run(t.Context(), job)
	if err != nil || read(t, path) != "id\n2\n3\n4\n5\n" || report.Counts.Read != 5 {
		t.Error(report, err)
	}
}

func TestStartOverRefusesToDoubleRows(t *testing.T) {
	store := fault.Hook(func(point string) error {
		if point == "after rename" {
			return errBoom
		}
		return nil
	}).Store(storage.Local())
	path := filepath.Join(t.TempDir(), "out.csv")
	for want, target := range map[string]loader.Loader{
		"has begun to publish":       loader.CSV(path).Store(store),
		"keeps what the earlier run": loader.Func(func(context.Context, rows.Rows) error { return errBoom }),
	} {
		job := flow.Job(batch.InMemory(), "job", nil)
		if _, err := ids(2).Load(target).Run(t.Context(), job); !errors.Is(err, errBoom) {
			t.Fatal(err)
		}
		_, err := ids(2).Load(loader.CSV(path)).Run(t.Context(), job, flow.StartOver())
		wantError(t, err, want)
	}
}
