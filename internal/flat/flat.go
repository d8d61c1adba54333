// Package flat reads the flatbuffers of Arrow's metadata in place. On damaged input it panics, where
// arrow-go's own reader may trust a length and allocate until the process dies.
package flat

import flatbuffers "github.com/google/flatbuffers/go"

// A Table is a set of fields, which its schema numbers from 0.
type Table struct{ raw *flatbuffers.Table }

// Root returns the table with which data starts.
func Root(data []byte) Table {
	return Table{&flatbuffers.Table{Bytes: data[:len(data):len(data)]}}.follow(0)
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t Table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.raw.Offset(slot(field)))
}

func (t Table) follow(at flatbuffers.UOffsetT) Table {
	return Table{&flatbuffers.Table{Bytes: t.raw.Bytes, Pos: t.raw.Indirect(at)}}
}

// Has reports whether a field is set.
func (t Table) Has(field int) bool { return t.offset(field) != 0 }

// Byte returns a field of one byte, or 0.
func (t Table) Byte(field int) byte { return t.raw.GetByteSlot(slot(field), 0) }

// Int16 returns a field, or its default.
func (t Table) Int16(field int, otherwise int16) int16 {
	return t.raw.GetInt16Slot(slot(field), otherwise)
}

// Int64 returns a field, or 0.
func (t Table) Int64(field int) int64 { return t.raw.GetInt64Slot(slot(field), 0) }

// Text returns a string, or "".
func (t Table) Text(field int) string { return string(t.Vector(field, 1)) }

// Table returns a field that is set.
func (t Table) Table(field int) Table { return t.follow(t.raw.Pos + t.offset(field)) }

// Vector returns the bytes of a list whose items have the given size.
func (t Table) Vector(field, size int) []byte {
	at := t.offset(field)
	if at == 0 {
		return nil
	}
	return t.raw.Bytes[t.raw.Vector(at):][:t.raw.VectorLen(at)*size]
}

// Tables returns a list of tables.
func (t Table) Tables(field int) []Table {
	list := make([]Table, len(t.Vector(field, 4))/4)
	for i := range list {
		list[i] = t.follow(t.raw.Vector(t.offset(field)) + flatbuffers.UOffsetT(4*i))
	}
	return list
}

// Embed adds the table, with all the data around it, to a builder that has no object open.
func (t Table) Embed(b *flatbuffers.Builder) flatbuffers.UOffsetT {
	b.Prep(8, len(t.raw.Bytes))
	for i := len(t.raw.Bytes) - 1; i >= 0; i-- {
		b.PlaceByte(t.raw.Bytes[i])
	}
	return b.Offset() - t.raw.Pos
}
