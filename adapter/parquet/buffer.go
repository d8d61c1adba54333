package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// A buffer collects one leaf's stripes for a batch, and then holds their pages.
type buffer struct {
	leaf           *leaf
	rows           int
	entries, count int // with and without the nulls
	rep            []byte
	def            []byte // the entries past its end are values
	data           []byte
	offsets        []int32

	fresh   []int32 // where the values that are new to the dictionary first appear
	encoded stretch
}

func (b *buffer) reset() {
	b.encoded.reset()
	*b = buffer{leaf: b.leaf, rep: b.rep[:0], def: b.def[:0], data: b.data[:0], offsets: b.offsets[:0], fresh: b.fresh[:0], encoded: b.encoded}
}

// add appends a stripe of n rows.
func (b *buffer) add(s *stripe, n int) {
	if s.def != nil {
		b.def = append(padded(b.def, b.entries, b.leaf.def), s.def...)
	}
	if b.leaf.rep > 0 {
		b.rep = append(b.rep, s.rep...)
	}
	v := &s.values
	b.rows, b.entries, b.count = b.rows+n, b.entries+max(len(s.def), v.Len), b.count+v.Len
	if b.leaf.physical != format.ByteArray {
		b.data = append(roomFor(b.data, len(v.Data)), v.Data[:v.Len*max(b.leaf.width, 1)]...)
		return
	}
	offsets, shift := v.Offsets[:v.Len+1], int32(len(b.data))-v.Offsets[0]
	start := b.count - v.Len
	b.offsets = roomFor(b.offsets[:start], len(offsets))[:start+len(offsets)]
	shifted := b.offsets[start:][:len(offsets)]
	for i, offset := range offsets {
		shifted[i] = offset + shift
	}
	text := v.Data[offsets[0]:offsets[v.Len]]
	b.data = append(roomFor(b.data, len(text)), text...)
}

// roomFor keeps [rows.Slack] spare behind n more values.
func roomFor[T any](s []T, n int) []T { return grow.Room(s, n+rows.Slack) }

// addNullsUpTo fills in the rows that lacked the column.
func (b *buffer) addNullsUpTo(row int) {
	if n := row - b.rows; n > 0 {
		b.def = padded(padded(b.def, b.entries, b.leaf.def), b.entries+n, 0)
		if b.rows, b.entries = row, b.entries+n; b.leaf.rep > 0 {
			b.rep = padded(b.rep, b.entries, 0)
		}
	}
}

func padded(s []byte, size int, with byte) []byte {
	old := len(s)
	s = roomFor(s, size-old)[:size]
	fill(s[old:], with)
	return s
}

// value returns the bytes of value i.
func (b *buffer) value(i int) []byte {
	if width := b.leaf.width; width > 0 {
		return b.data[i*width:][:width]
	}
	return b.data[b.offsets[i]:b.offsets[i+1]]
}

// texts returns the values from up to to as bytes.
func (b *buffer) texts(a *rows.Arena, from, to int) rows.Column {
	if width := b.leaf.width; width > 0 {
		return rows.Column{Type: entry.BytesType, Len: to - from, Data: b.data[from*width:], Offsets: evenOffsets(a, to-from, width)}
	}
	return rows.Column{Type: entry.BytesType, Len: to - from, Data: b.data, Offsets: b.offsets[from : to+1]}
}
