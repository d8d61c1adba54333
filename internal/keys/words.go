package keys

import (
	"encoding/binary"

	"github.com/rowmill/rowmill/rows"
)

// allWords reports whether every value is a word and none is null, which makes all keys as long.
func allWords(fields []Field, columns []rows.Column) bool {
	for k, f := range fields {
		if width := f.Type.Kind.Width(); width == 0 || width > 8 || columns[k].Type.Kind != f.Type.Kind || columns[k].Valid != nil {
			return false
		}
	}
	return true
}

// encodeAllWords writes each field straight to its place in the keys.
func encodeAllWords(a *rows.Arena, n int, fields []Field, columns []rows.Column) rows.Column {
	const each = 9
	size := each * len(fields)
	out := newKeys(a, n, n*size)
	for i := range out.Offsets {
		out.Offsets[i] = int32(i * size)
	}
	for k, f := range fields {
		var flip uint64
		if f.Descending {
			flip = ^flip
		}
		for i, word := range wordsOf(a, &columns[k]) {
			key := (*[each]byte)(out.Data[i*size+k*each:])
			key[0] = present ^ byte(flip)
			binary.BigEndian.PutUint64(key[1:], word^flip)
		}
	}
	return out
}
