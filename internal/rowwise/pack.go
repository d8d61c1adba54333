package rowwise

import (
	"encoding/binary"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// stride is how many rows are packed together, so that they stay in the first-level cache.
const stride = 128

// Pack puts chunks that fit into memory, which has [Layout.Size] bytes and starts at a multiple of 8.
func (l *Layout) Pack(memory []byte, scratch *rows.Arena, chunks ...rows.Rows) rows.Column {
	n, memory := 0, memory[:l.Size(chunks...)]
	for _, chunk := range chunks {
		n += chunk.Len()
	}
	offsets, data := unsafe.Slice((*int32)(start(memory)), n+1), memory[4*(n+1):len(memory):len(memory)]
	offsets[0] = 0
	rest := offsets
	for _, chunk := range chunks {
		l.pack(data, rest, chunk, scratch)
		rest = rest[chunk.Len():]
	}
	return rows.Column{Type: entry.BytesType, Len: n, Data: data[:offsets[n]], Offsets: offsets}
}

// pack writes a chunk's rows from offsets[0] on, and notes where each ends.
func (l *Layout) pack(data []byte, offsets []int32, chunk rows.Rows, scratch *rows.Arena) {
	n, columns := chunk.Len(), make([]rows.Column, len(l.fields))
	for k, f := range l.fields {
		if columns[k] = *chunk.Column(k); columns[k].Type.Kind == entry.KindNull {
			columns[k] = rows.NullColumn(scratch, f.Type, n)
		}
	}
	texts := make([]text, len(l.texts))
	for i, k := range l.texts {
		texts[i] = text{columns[k].Offsets[:n+1], columns[k].Data, cap(columns[k].Data) - grow.Block, 0}
	}
	flags := l.flags(scratch, columns, n)
	for from := 0; from < n; from += stride {
		to := min(from+stride, n)
		packTexts(data, offsets, from, to, l.fixed, texts) // first, since it writes past their ends
		for b, own := range flags {
			scatter[[1]byte](data[b:], offsets[from:to], own[from:to])
		}
		for k := range columns {
			if width := columns[k].Type.Kind.Width(); width > 0 {
				scatterers[width](data[l.slots[k].value:], offsets[from:to], columns[k].Data[from*width:to*width])
			}
		}
	}
}

// flags returns each byte of flags, for all the rows.
func (l *Layout) flags(a *rows.Arena, columns []rows.Column, n int) [][]byte {
	flags := make([][]byte, l.flagBytes)
	for b := range flags {
		flags[b] = rows.Zeroed[byte](a, n)
	}
	set := func(flag int, bits rows.Bitmap, flip byte) {
		own := flags[flag/8][:(n+7)&^7]
		for i, eight := range bits[:(n+7)/8] {
			spread := (uint64(eight^flip)*lowBits&0x8040201008040201 + 0x7F*lowBits) >> 7 & lowBits
			binary.LittleEndian.PutUint64(own[8*i:], binary.LittleEndian.Uint64(own[8*i:])|spread<<(flag&7))
		}
	}
	for k := range columns {
		if columns[k].Valid != nil {
			set(l.slots[k].null, columns[k].Valid, 0xFF)
		}
		if columns[k].Type.Kind == entry.KindBool {
			set(l.slots[k].value, columns[k].Data, 0)
		}
	}
	return flags
}

type text struct {
	offsets   []int32
	data      []byte
	lastShort int // the last place from which grow.Block bytes can be read
	longest   int
}

// packTexts writes the texts of the rows from up to to, and notes where each row ends.
func packTexts(data []byte, offsets []int32, from, to, fixed int, texts []text) {
	at, out := int(offsets[from]), start(data)
	for i := from; i < to; i++ {
		at += fixed
		for k := range texts {
			t := &texts[k]
			span := (*[2]int32)(unsafe.Add(start(t.offsets), 4*i))
			first, size := int(span[0]), int(span[1]-span[0])
			if uint(size) > uint(t.longest) || first > t.lastShort {
				at, t.longest = packText(data, at, t.data[first:first+size]), grow.Longer(t.longest, size)
				continue
			}
			*(*byte)(unsafe.Add(out, at)) = byte(size)
			grow.MoveBlock(unsafe.Add(out, at+1), unsafe.Add(start(t.data), first), t.longest)
			at += 1 + size
		}
		offsets[i+1] = int32(at)
	}
}

func packText(data []byte, at int, text []byte) (end int) {
	if data[at] = byte(min(len(text), longText)); len(text) >= longText {
		binary.LittleEndian.PutUint32(data[at+1:], uint32(len(text)))
		at += 4
	}
	return at + 1 + copy(data[at+1:], text)
}

// scatter writes one value at each of the places. T is an array of bytes, which needs no alignment.
func scatter[T any](data []byte, places []int32, values []byte) {
	out, own := start(data), unsafe.Slice((*T)(start(values)), len(places))
	for i, at := range places {
		*(*T)(unsafe.Add(out, at)) = own[i]
	}
}

var scatterers = [...]func([]byte, []int32, []byte){
	1: scatter[[1]byte], 2: scatter[[2]byte], 4: scatter[[4]byte], 8: scatter[[8]byte], 16: scatter[[16]byte],
}
