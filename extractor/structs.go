package extractor

import (
	"github.com/rowmill/rowmill/rows"
)

// Structs reads a row from each struct, with the closed schema of [rows.SchemaOf].
// It keeps items, which must not change while a flow runs.
func Structs[T any](items []T) Extractor {
	schema, err := rows.SchemaOf[T]()
	source := sliceOf("structs", schema, items, decodeStructs[T])
	source.err = err
	return source
}

func decodeStructs[T any](a *rows.Arena, items []T, origin numbered) (out Decoded) {
	var decode func(from, to int)
	decode = func(from, to int) {
		switch chunk, err := rows.FromStructsIn(a, items[from:to]); {
		case from == to:
		case err == nil:
			out.Chunks = append(out.Chunks, chunk.WithOrigin(origin, from))
		case to-from == 1:
			out.Failures = append(out.Failures, origin.failure(from, err))
		default:
			decode(from, (from+to)/2)
			decode((from+to)/2, to)
		}
	}
	decode(0, len(items))
	return out
}
