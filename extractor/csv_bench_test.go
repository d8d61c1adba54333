package extractor

import (
	"bytes"
	"io"
	"testing"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/rows"
)

func BenchmarkCSV(b *testing.B) {
	for name, shape := range map[string]dataset.Shape{
		"orders": dataset.Orders, "wide": dataset.Wide, "narrow": dataset.Narrow, "long-text": dataset.LongText,
		"non-ascii": dataset.NonASCII, "nulls": dataset.Sparse, "floats": dataset.Floats,
	} {
		b.Run(name, func(b *testing.B) {
			text := shape.Bytes(dataset.CSV, 100*(8<<20)/len(shape.Bytes(dataset.CSV, 100)))
			source, err := CSVFrom(bytes.NewReader(text)).Open(b.Context(), nil)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(text)))
			var arena rows.Arena
			for b.Loop() {
				cutter, err := source.Scan(b.Context(), Scan{})
				for err == nil {
					arena.Reset()
					var piece Piece
					if piece, err = cutter.Cut(b.Context(), Memory{&arena, &arena}); err == nil {
						_, err = piece.Decode()
					}
				}
				if err != io.EOF { //nolint:errorlint // as Cutter has it
					b.Fatal(err)
				}
			}
		})
	}
}
