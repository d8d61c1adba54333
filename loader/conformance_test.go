package loader_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestConformanceInMemory(t *testing.T) {
	t.Run("Memory", loadertest.Suite{Volatile: true, New: func(*testing.T) (loader.Loader, loadertest.Read) {
		var memory loader.Memory
		return &memory, func() (rows.Rows, error) { return memory.Rows(), nil }
	}}.Run)
	t.Run("Structs", loadertest.Suite{Volatile: true, New: func(*testing.T) (loader.Loader, loadertest.Read) {
		var items []struct {
			ID     int64    `rowmill:"id"`
			Name   *string  `rowmill:"name"`
			Amount *float64 `rowmill:"amount"`
		}
		return loader.Structs(&items), func() (rows.Rows, error) { return rows.FromStructs(items) }
	}}.Run)
	t.Run("Each", loadertest.Suite{New: func(*testing.T) (loader.Loader, loadertest.Read) {
		var mu sync.Mutex
		var list []rows.Row
		return loader.Each(func(_ context.Context, row rows.Row) error {
			mu.Lock()
			defer mu.Unlock()
			list = append(list, row)
			return nil
		}), func() (rows.Rows, error) { return rows.Of(list...) }
	}}.Run)
	t.Run("Func", loadertest.Suite{New: func(*testing.T) (loader.Loader, loadertest.Read) {
		var mu sync.Mutex
		var chunks []rows.Rows
		return loader.Func(func(_ context.Context, chunk rows.Rows) error {
			mu.Lock()
			defer mu.Unlock()
			chunks = append(chunks, chunk)
			return nil
		}), func() (rows.Rows, error) { return rows.Concat(chunks...) }
	}}.Run)
	t.Run("Stream", loadertest.Suite{New: func(t *testing.T) (loader.Loader, loadertest.Read) {
		var text strings.Builder
		return loader.NDJSONTo(&text), func() (rows.Rows, error) {
			return flow.Extract(extractor.JSONFrom(strings.NewReader(text.String()))).Fetch(t.Context())
		}
	}}.Run)
}

func csvFiles(path string) extractor.Extractor { return extractor.CSV(path + "/*.csv") }

func TestConformanceOfFiles(t *testing.T) {
	for name, format := range map[string]testformat.Format{
		"CSV":        testformat.New("out.csv", extractor.CSV, loader.CSV),
		"CSV gzip":   testformat.New("out.csv.gz", extractor.CSV, loader.CSV),
		"CSV append": testformat.New("out.csv", extractor.CSV, func(path string) loader.Loader { return loader.CSV(path).Append() }),
		"CSV folder": testformat.New("out", csvFiles, func(path string) loader.Loader { return loader.CSV(path).MaxRows(9) }),
		"CSV folder append": testformat.New("out", csvFiles, func(path string) loader.Loader {
			return loader.CSV(path).MaxRows(9).Append()
		}),
		"NDJSON": testformat.New("out.ndjson", extractor.JSON, loader.NDJSON),
		"JSON":   testformat.New("out.json", extractor.JSON, loader.JSON),
		"FixedWidth": testformat.New("out.txt", func(path string) extractor.Extractor {
			return extractor.FixedWidth(path).Column("id", 4).Column("name", 20).Column("amount", 8)
		}, func(path string) loader.Loader {
			return loader.FixedWidth(path).Column("id", 4).Column("name", 20).Column("amount", 8)
		}),
	} {
		t.Run(name, format.Loaders(loadertest.Suite{}).Run)
	}
	partitioned := testformat.New("out", func(path string) extractor.Extractor { return extractor.CSV(path + "/*/*.csv") },
		func(path string) loader.Loader { return loader.CSV(path).PartitionBy("group") })
	grouped := func(i int) rows.Row { return rows.NewRow(entry.Int("id", i), entry.Int("group", i%3)) }
	t.Run("CSV partitioned", partitioned.Loaders(loadertest.Suite{Row: grouped, Unordered: true}).Run)
	line := func(i int) rows.Row { return rows.NewRow(entry.String("text", fmt.Sprint("line ", i))) }
	t.Run("Text", testformat.New("out.txt", extractor.Text, loader.Text).Loaders(loadertest.Suite{Row: line}).Run)
}

func TestAppendingSurvivesEveryCrash(t *testing.T) {
	flowtest.Crash(t, func() flowtest.Trial {
		path := filepath.Join(t.TempDir(), "out.csv")
		testformat.Load(t, flowtest.Table(t, "id\n1"), loader.CSV(path))
		return flowtest.Trial{
			Flow:    flow.Extract(flowtest.Extractor(t, "id\n2\n3")).Load(loader.CSV(path).Append()),
			Results: []flow.Flow{flow.Extract(extractor.CSV(path))},
		}
	})
}
