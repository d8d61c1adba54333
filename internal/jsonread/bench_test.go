package jsonread

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/rows"
)

func BenchmarkDecode(b *testing.B) {
	lines := func(shape dataset.Shape, n int) []byte { return shape.Bytes(dataset.NDJSON, n) }
	spaced := func(text []byte) []byte {
		return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(`":`), []byte(`": `)), []byte(`,"`), []byte(`, "`))
	}
	orders, nested := lines(dataset.Orders, 10_000), lines(dataset.Nested, 10_000)
	array := []byte("[" + string(bytes.ReplaceAll(bytes.TrimSpace(orders), []byte("\n"), []byte(","))) + "]")
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, array, "", "  "); err != nil {
		b.Fatal(err)
	}
	for _, input := range []struct {
		name string
		file []byte
	}{
		{"orders", orders}, {"spaced", spaced(orders)}, {"array", array}, {"pretty", pretty.Bytes()},
		{"wide", lines(dataset.Wide, 1000)}, {"narrow", lines(dataset.Narrow, 60_000)},
		{"text", lines(dataset.LongText, 2000)}, {"unicode", lines(dataset.NonASCII, 10_000)},
		{"nulls", lines(dataset.Sparse, 5000)}, {"floats", lines(dataset.Floats, 10_000)},
		{"nested", nested}, {"nested-spaced", spaced(nested)},
		{"mixed", regexp.MustCompile(`\.[0-4]\d,"quantity"`).ReplaceAll(orders, []byte(`,"quantity"`))},
	} {
		b.Run(input.name, func(b *testing.B) {
			var arena rows.Arena
			start := Detect(input.file[:SampleSize], Pointer{})
			b.SetBytes(int64(len(input.file)))
			for b.Loop() {
				for rest, state := input.file, start; len(rest) > 0; arena.Reset() {
					text := rows.Alloc[byte](&arena, min(len(rest), 256<<10))
					var whole Block
					whole, state = Block{Text: text, State: state, EOF: copy(text, rest) == len(rest)}.Frame()
					if got, err := whole.Decode(rows.ColumnSet{}, &arena); err != nil || len(got.Failures) > 0 {
						b.Fatal(err, got.Failures)
					}
					rest = rest[len(whole.Text):]
				}
			}
		})
	}
}
