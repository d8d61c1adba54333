package rowwise

import (
	"encoding/binary"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/rows"
)

// Unpack returns packed rows as columns, in the given order, which has each row once. Nil is their own order.
func (l *Layout) Unpack(a, scratch *rows.Arena, packed *rows.Column, order []int32) rows.Rows {
	n, data, places := packed.Len, packed.Data, packed.Offsets[:packed.Len]
	if n == 0 { // no place in data may be pointed to
		return rows.Empty(rows.NewSchema(l.fields...)).In(a)
	} else if order != nil {
		places = rows.Gather(scratch, places, order)
	}
	flags := make([][]byte, l.flagBytes)
	for b := range flags {
		flags[b] = collect[[1]byte](scratch, data, b, places)
	}
	columns := make([]rows.Column, len(l.fields))
	for k, f := range l.fields {
		c, own := &columns[k], l.slots[k]
		*c = rows.Column{Type: f.Type, Len: n}
		if valid := bitmap(a, flags, own.null, 0xFF); valid.Count(n) < n {
			c.Valid = valid
		}
		if width := f.Type.Kind.Width(); width > 0 {
			c.Data = collectors[width](a, data, own.value, places)
		} else if f.Type.Kind == entry.KindBool {
			c.Data = bitmap(a, flags, own.value, 0)
		}
	}
	room, next := l.roomForTexts(a, packed), rows.Alloc[int32](scratch, n)
	for _, k := range l.texts {
		c := &columns[k]
		c.Offsets = rows.Alloc[int32](a, n+1)
		c.Offsets[0] = 0
		unpackTexts(room, c.Offsets, data[l.fixed:], places, next)
		end := int(c.Offsets[n])
		c.Data, room, places = room[:end:end+rows.Slack], room[end+rows.Slack:], next
	}
	return rows.New(a, n, l.names, columns)
}

// FirstTexts returns the first column of text or bytes, without its nulls marked. There must be a row.
func (l *Layout) FirstTexts(a *rows.Arena, packed *rows.Column) rows.Column {
	n, room, offsets := packed.Len, l.roomForTexts(a, packed), rows.Alloc[int32](a, packed.Len+1)
	offsets[0] = 0
	unpackTexts(room, offsets, packed.Data[l.fixed:], packed.Offsets[:n], rows.Alloc[int32](a, n))
	return rows.Column{Type: l.fields[l.texts[0]].Type, Len: n, Data: room[:offsets[n]], Offsets: offsets}
}

// FirstText is like [Layout.FirstTexts] for one row, whose memory it shares.
func (l *Layout) FirstText(row []byte) []byte {
	from, to := textAt(row, l.fixed)
	return row[from:to]
}

// roomForTexts is enough for every column of text, each with slack behind it.
func (l *Layout) roomForTexts(a *rows.Arena, packed *rows.Column) []byte {
	size := int(packed.Offsets[packed.Len]-packed.Offsets[0]) - packed.Len*(l.fixed+len(l.texts))
	return rows.Alloc[byte](a, size+len(l.texts)*rows.Slack)
}

// bitmap returns one flag of each row.
func bitmap(a *rows.Arena, flags [][]byte, flag int, flip byte) rows.Bitmap {
	out := rows.Alloc[byte](a, (len(flags[flag/8])+7)/8)
	own := flags[flag/8][:8*len(out)]
	for i := range out {
		out[i] = byte(binary.LittleEndian.Uint64(own[8*i:])>>(flag&7)&lowBits*0x0102040810204080>>56) ^ flip
	}
	return out
}

// collect reads one value at a distance from each of the places.
func collect[T any](a *rows.Arena, data []byte, distance int, places []int32) []byte {
	out := rows.Alloc[byte](a, len(places)*int(unsafe.Sizeof(*new(T))))
	in, values := unsafe.Add(start(data), distance), unsafe.Slice((*T)(start(out)), len(places))
	for i, at := range places {
		values[i] = *(*T)(unsafe.Add(in, at))
	}
	return out
}

var collectors = [...]func(*rows.Arena, []byte, int, []int32) []byte{
	1: collect[[1]byte], 2: collect[[2]byte], 4: collect[[4]byte], 8: collect[[8]byte], 16: collect[[16]byte],
}

// unpackTexts moves the text at each of the places into room, from offsets[0] on, and sets next to the place behind it.
func unpackTexts(room []byte, offsets []int32, data []byte, places, next []int32) {
	in, out, end := start(data), start(room), int(offsets[0])
	ends, next := offsets[1:][:len(places)], next[:len(places)]
	for i, longest := 0, 0; i < len(places); i++ {
		for ; i < len(places); i++ { // with no call, this loop stays in registers
			at := int(places[i])
			size := int(*(*byte)(unsafe.Add(in, at)))
			if size > longest {
				break
			}
			grow.MoveBlock(unsafe.Add(out, end), unsafe.Add(in, at+1), longest)
			end += size
			ends[i], next[i] = int32(end), int32(at+1+size)
		}
		if i < len(places) {
			from, to := textAt(data, int(places[i]))
			end += copy(room[end:], data[from:to])
			ends[i], next[i] = int32(end), int32(to)
			longest = grow.Longer(longest, to-from)
		}
	}
}

func textAt(data []byte, at int) (from, to int) {
	if size := int(data[at]); size < longText {
		return at + 1, at + 1 + size
	}
	return at + 5, at + 5 + int(binary.LittleEndian.Uint32(data[at+1:]))
}
