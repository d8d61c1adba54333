// Package rowwise stores flat columns row by row. Fetching a row from a place picked at random
// then misses the cache about once, where columns miss it once or twice for each value.
//
// A packed row has its flags and fixed-width values, and then each text behind its length.
// Packed rows are the values of a column of bytes, which never leaves the process.
package rowwise

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Layout says where the values of some columns are in a packed row.
type Layout struct {
	fields    []entry.Field
	names     []string
	slots     []slot // by column
	texts     []int  // the columns of text and bytes
	flagBytes int
	fixed     int // bytes before the first text
}

// A slot is where one column is: its flag for null, and the flag or the byte at which its value starts.
type slot struct{ null, value int }

// longText in place of a length means that the length follows, in four bytes.
const longText = 255

// LayoutOf returns the layout of chunks like this one, or nil if its rows are nested or unlike each other.
func LayoutOf(chunk rows.Rows) *Layout {
	l, flags := &Layout{slots: make([]slot, chunk.Schema().Len())}, 0
	for k, f := range chunk.Schema().Fields() {
		if f.Type.Kind.IsNested() || f.Type.Kind == entry.KindAny {
			return nil
		}
		f.Name, f.Type.Zone = strings.Clone(f.Name), strings.Clone(f.Type.Zone) // they may share the chunk's memory
		l.fields, l.names = append(l.fields, f), append(l.names, f.Name)
		l.slots[k].null, flags = flags, flags+1
		if f.Type.Kind == entry.KindBool {
			l.slots[k].value, flags = flags, flags+1
		}
	}
	l.flagBytes = (flags + 7) / 8
	l.fixed = l.flagBytes
	for k, f := range l.fields {
		if width := f.Type.Kind.Width(); width > 0 {
			l.slots[k].value, l.fixed = l.fixed, l.fixed+width
		} else if f.Type.Kind.IsBinary() {
			l.texts = append(l.texts, k)
		}
	}
	if !l.Fits(chunk) {
		return nil
	}
	return l
}

// Fits reports whether some chunks can be packed into one block.
func (l *Layout) Fits(chunks ...rows.Rows) bool {
	const most = 1 << 30
	same := func(own, f entry.Field) bool {
		return own.Name == f.Name && (f.Type.Kind == entry.KindNull || own.Type.Equal(f.Type))
	}
	for _, chunk := range chunks {
		if !chunk.Uniform() || !slices.EqualFunc(l.fields, chunk.Schema().Fields(), same) {
			return false
		}
	}
	return l.Size(chunks...) <= most
}

// Size returns the memory that [Layout.Pack] needs. It is a multiple of 8.
func (l *Layout) Size(chunks ...rows.Rows) int {
	size := 4 + rows.Slack
	for _, chunk := range chunks {
		size += chunk.Len() * (4 + l.fixed + len(l.texts))
		for _, k := range l.texts {
			if c := chunk.Column(k); c.Offsets != nil {
				text := int(c.Offsets[c.Len] - c.Offsets[0])
				size += text + text/longText*4
			}
		}
	}
	return (size + 7) &^ 7
}

func start[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

// lowBits has the lowest bit of each byte set.
const lowBits = 0x0101010101010101
