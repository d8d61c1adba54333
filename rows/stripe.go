package rows

import (
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/rowmill/rowmill/entry"
)

// A stripe is one field of every struct in a slice, where that is a plain value,
// a pointer to one or a sql.Null type.
type stripe struct {
	arena   *Arena // for its column
	first   unsafe.Pointer
	stride  int
	n       int
	pointer bool
	valid   uintptr // where a sql.Null type has its flag, else 0
}

// stripe returns the field's places and its kind, or KindNull if it needs reflection.
func (f *goField) stripe(structs reflect.Value) (stripe, entry.Kind) {
	held := f.held()
	if f.indirect || held.form != plainForm || structs.Len() == 0 || f.Size() == 0 ||
		held.custom() && held.kind != entry.KindUUID || held.kind.IsNumber() && held.kind != entry.KindDecimal && int(held.Size()) != held.kind.Width() {
		return stripe{}, entry.KindNull
	}
	s := stripe{
		first: unsafe.Add(structs.UnsafePointer(), f.offset), stride: int(structs.Type().Elem().Size()),
		n: structs.Len(), pointer: f.form == pointerForm,
	}
	if f.form == nullableForm {
		s.valid = f.Field(1).Offset
	}
	return s, held.kind
}

// at returns value i, or nil if it is null.
func (s *stripe) at(i int) unsafe.Pointer {
	p := unsafe.Add(s.first, i*s.stride)
	if s.pointer {
		return *(*unsafe.Pointer)(p)
	}
	if s.valid != 0 && !*(*bool)(unsafe.Add(p, s.valid)) {
		return nil
	}
	return p
}

func (s *stripe) bitmap(set func(unsafe.Pointer) bool) Bitmap {
	b := NewBitmap(s.arena, s.n, false)
	for i := range s.n {
		if p := s.at(i); p != nil && set(p) {
			b.Set(i)
		}
	}
	return b
}

// copyColumn builds the field's column without reflection, if it can.
func (f *goField) copyColumn(a *Arena, structs reflect.Value) (Column, bool) {
	s, kind := f.stripe(structs)
	s.arena = a
	c := Column{Type: entry.Type{Kind: kind}, Len: s.n}
	switch {
	case kind == entry.KindBool:
		c.Data = s.bitmap(func(p unsafe.Pointer) bool { return *(*bool)(p) })
	case kind == entry.KindString:
		if c.Offsets, c.Data = s.strings(); !c.allUTF8() {
			return Column{}, false
		}
	case kind == entry.KindTimestamp:
		var ok bool
		if c.Type, c.Data, ok = s.timestamps(); !ok {
			return Column{}, false
		}
	case kind.Width() > 0 && kind != entry.KindDecimal:
		c.Data = copyFixed[kind.Width()](&s)
	default:
		return Column{}, false
	}
	if s.pointer || s.valid != 0 {
		if valid := s.bitmap(func(unsafe.Pointer) bool { return true }); valid.Count(s.n) < s.n {
			c.Valid = valid
		}
	}
	return c, true
}

var copyFixed = [...]func(*stripe) []byte{
	1: copyAs[uint8], 2: copyAs[uint16], 4: copyAs[uint32], 8: copyAs[uint64], 16: copyAs[[16]byte],
}

func copyAs[T any](s *stripe) []byte {
	out := Alloc[T](s.arena, s.n)
	for i := range out {
		if p := s.at(i); p != nil {
			out[i] = *(*T)(p)
		}
	}
	return reinterpret[byte](out)
}

// timestamps stores times of one location that microseconds hold, and reports whether they all were such.
func (s *stripe) timestamps() (t entry.Type, data []byte, ok bool) {
	const farthest = 1 << 42 // seconds from 1970, well inside the range of microseconds
	var location *time.Location
	var offset int
	micros := Alloc[int64](s.arena, s.n)
	for i := range micros {
		p := (*time.Time)(s.at(i))
		if p == nil {
			continue
		}
		if location == nil {
			location, t = p.Location(), entry.Timestamp("", *p).Type()
			_, offset = p.Zone()
		}
		if seconds := p.Unix(); p.Location() != location || p.Nanosecond()%1000 != 0 || seconds > farthest || seconds < -farthest {
			return t, nil, false
		}
		if location != time.UTC && location != time.Local { // its zone may be named by its offset
			if _, own := p.Zone(); own != offset {
				return t, nil, false
			}
		}
		micros[i] = p.UnixMicro()
	}
	return t, reinterpret[byte](micros), location != nil
}

func (s *stripe) strings() (offsets []int32, data []byte) {
	offsets, size := Alloc[int32](s.arena, s.n+1), 0
	offsets[0] = 0
	for i := range s.n {
		if p := s.at(i); p != nil {
			size += len(*(*string)(p))
		}
		offsets[i+1] = int32(size)
	}
	data = Alloc[byte](s.arena, checkOffset(size))
	for i := range s.n {
		if p := s.at(i); p != nil {
			copy(data[offsets[i]:], *(*string)(p))
		}
	}
	return offsets, data
}

// allUTF8 reports whether every slot of a binary column is valid text.
func (c *Column) allUTF8() bool {
	end := c.Offsets[c.Len]
	return utf8.Valid(c.Data[c.Offsets[0]:end]) &&
		!slices.ContainsFunc(c.Offsets[:c.Len], func(at int32) bool { return at < end && !utf8.RuneStart(c.Data[at]) })
}
