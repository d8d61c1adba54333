package flow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/transformer"
)

// BenchmarkRowOperations goes from JSON to JSON on one core. Copy is the cost of doing nothing between.
func BenchmarkRowOperations(b *testing.B) {
	const n = 100_000
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `{"id":%d,"k":%d,"s":"%d.5","l":[1,2,3],"o":{"x":%d,"in":{"y":"text"}}}`+"\n", i, i%1000, i, i)
	}
	in, out := filepath.Join(b.TempDir(), "in.ndjson"), filepath.Join(b.TempDir(), "out.ndjson")
	if err := os.WriteFile(in, []byte(text.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	f := flow.Extract(extractor.JSON(in))
	for name, f := range map[string]flow.Flow{
		"Copy": f, "Explode": f.Explode("l"), "Flatten": f.Flatten("."), "Unpivot": f.Unpivot("name", "value", "id", "k"),
		"AutoCast": f.AutoCast("s"), "Lookup": f.Rows(transformer.Lookup("k", findOdd)),
		"Validate": f.Rows(transformer.Validate(schemaOfFields("id", entry.Int32Type, "s", entry.StringType)).Selective()),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := f.Load(loader.NDJSON(out)).Run(b.Context(), flow.Workers(1)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
		})
	}
}
