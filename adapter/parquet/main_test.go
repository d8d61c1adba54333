package parquet_test

import (
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func read(path string) flow.Flow { return flow.Extract(parquet.Read(path)) }

func from(chunks ...rows.Rows) flow.Flow { return flow.Extract(extractor.Chunks(chunks...)) }

func documents(text string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(text)))
}

func tempFile(t *testing.T) string { return filepath.Join(t.TempDir(), "out.parquet") }

func fetch(t *testing.T, f flow.Flow, options ...flow.Option) rows.Rows {
	t.Helper()
	got, err := f.Fetch(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func writeTo(t *testing.T, path string, f flow.Flow, options ...flow.Option) string {
	t.Helper()
	if _, err := f.Load(parquet.Write(path)).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	return path
}

func write(t *testing.T, f flow.Flow, options ...flow.Option) string {
	t.Helper()
	return writeTo(t, tempFile(t), f, options...)
}

func values(chunk rows.Rows, name string) []entry.Value {
	c := chunk.ColumnOrNull(name)
	list := make([]entry.Value, c.Len)
	for i := range list {
		list[i] = c.Value(i)
	}
	return list
}

// spelled lists a column's values.
func spelled(chunk rows.Rows, name string) string {
	var texts []string
	for _, v := range values(chunk, name) {
		texts = append(texts, v.String())
	}
	return strings.Join(texts, " ")
}

var sameRows, randomRows = testrows.Same, testrows.Random

func failsWith(t *testing.T, f flow.Flow, parts ...string) {
	t.Helper()
	_, err := f.Fetch(t.Context())
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error with %q", err, part)
		}
	}
}
