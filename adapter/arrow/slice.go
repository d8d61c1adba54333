package arrow

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/rows"
)

// A large batch that is not compressed is read some rows at a time, so that a piece stays in the cache.

// An extent is a buffer's place in its batch's body.
type extent struct{ offset, size int64 }

// sliceable reports whether some rows of an array can be read without the rest.
func sliceable(t arrow.DataType) bool {
	switch storageOf(t).(type) {
	case arrow.FixedWidthDataType, arrow.BinaryDataType, *arrow.NullType:
		return true
	}
	return false
}

// part reads a buffer's bytes from one up to another.
func (b *body) part(a *rows.Arena, e extent, from, to int64) ([]byte, error) {
	switch {
	case from < 0 || from > to || to > e.size || e.offset < 0 || e.size > b.at.body-e.offset:
		return nil, fmt.Errorf("%w: a buffer lies outside its batch, or is too short", errDamaged)
	case from == to:
		return nil, nil
	}
	return b.file.read(a, b.at.offset+b.at.header+e.offset+from, to-from)
}

// load reads a whole array.
func (b *body) load(s rawArray) (_ rawArray, err error) {
	a := b.memory.Chunks
	if b.codec != Uncompressed {
		a = b.memory.Scratch
	}
	s.buffers = make([][]byte, len(s.extents))
	for k, e := range s.extents {
		if s.buffers[k], err = b.part(a, e, 0, e.size); err != nil {
			return s, err
		}
	}
	for k := 0; k < len(s.children) && err == nil; k++ {
		s.children[k], err = b.load(s.children[k])
	}
	return s, err
}

// loadRows reads some rows of a sliceable array. from is a multiple of 8.
func (b *body) loadRows(s rawArray, from, to int64) (_ rawArray, err error) {
	s.length, s.buffers = to-from, make([][]byte, len(s.extents))
	if s.extents[0].size > 0 {
		if s.buffers[0], err = b.part(b.memory.Chunks, s.extents[0], from/8, (to+7)/8); err != nil {
			return s, err
		}
	}
	switch t := storageOf(s.dataType); t.ID() {
	case arrow.NULL:
	case arrow.STRING, arrow.BINARY:
		err = loadBinary[int32](b, s, from, 4)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		err = loadBinary[int64](b, s, from, 8)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		err = b.loadViews(s, from)
	default:
		bits := int64(t.(arrow.FixedWidthDataType).BitWidth())
		s.buffers[1], err = b.part(b.memory.Chunks, s.extents[1], from*bits/8, (to*bits+7)/8)
	}
	return s, err
}

func loadBinary[T int32 | int64](b *body, s rawArray, from, width int64) (err error) {
	if s.buffers[1], err = b.part(b.memory.Chunks, s.extents[1], from*width, (from+s.length+1)*width); err != nil {
		return err
	}
	offsets := arrow.GetData[T](s.buffers[1])
	start := offsets[0]
	s.buffers[2], err = b.part(b.memory.Chunks, s.extents[2], int64(start), int64(offsets[s.length]))
	for i := range offsets {
		offsets[i] -= start
	}
	return err
}

// A view is a value's size and then either the value, or four of its bytes and its buffer and offset.
type view struct {
	size, prefix, buffer, offset uint32
}

const viewSize, inlineSize = 16, 12

// views returns an array's views, having emptied those of its nulls, which may hold anything.
func (s rawArray) views() []view {
	views := rows.Values[view](&rows.Column{Len: int(s.length), Data: s.buffers[1][:viewSize*s.length]})
	if valid := s.buffers[0]; len(valid) > 0 {
		for i := range views {
			views[i].size *= uint32(valid[i>>3]>>(i&7)) & 1
		}
	}
	return views
}

var errScattered = errors.New("the values lie too far apart to be read in slices")

func (b *body) loadViews(s rawArray, from int64) (err error) {
	if s.buffers[1], err = b.part(b.memory.Scratch, s.extents[1], viewSize*from, viewSize*(from+s.length)); err != nil {
		return err
	}
	if len(s.extents) == 2 { // every value is in its view
		return nil
	}
	type span struct{ from, to int64 }
	views, spans, used := s.views(), make([]span, len(s.extents)-2), int64(0)
	for i := range views {
		if v := &views[i]; v.size > inlineSize {
			own, all := span{int64(v.offset), int64(v.offset) + int64(v.size)}, &spans[v.buffer]
			if used += int64(v.size); all.to == 0 {
				*all = own
			}
			*all = span{min(all.from, own.from), max(all.to, own.to)}
		}
	}
	const worstWaste, anyway = 4, 1 << 20
	room := worstWaste*used + anyway
	for k, all := range spans {
		if room -= all.to - all.from; room < 0 && from+s.length < b.length {
			return errScattered
		}
		if s.buffers[2+k], err = b.part(b.memory.Scratch, s.extents[2+k], all.from, all.to); err != nil {
			return err
		}
	}
	for i := 0; used > 0 && i < len(views); i++ {
		if v := &views[i]; v.size > inlineSize {
			v.offset -= uint32(spans[v.buffer].from)
		}
	}
	return nil
}

// withoutViews returns an array of views in the plain layout, if that holds it, and any other as it is.
func (s rawArray) withoutViews(a *rows.Arena) rawArray {
	plain := map[arrow.Type]arrow.DataType{arrow.STRING_VIEW: arrow.BinaryTypes.String, arrow.BINARY_VIEW: arrow.BinaryTypes.Binary}[s.dataType.ID()]
	if plain == nil {
		return s
	}
	views, size := s.views(), 0
	offsets := rows.Alloc[int32](a, len(views)+1)
	offsets[0] = 0
	for i := range views {
		size += int(views[i].size)
		offsets[i+1] = int32(size)
	}
	if size > math.MaxInt32 {
		return s
	}
	data, long := rows.Alloc[byte](a, size)[:size+inlineSize], s.buffers[2:] // data reaches into the slack
	for i, at := range offsets[:len(views)] {
		if v := &views[i]; v.size <= inlineSize {
			to := data[at:][:inlineSize]
			le.PutUint32(to, v.prefix)
			le.PutUint64(to[4:], uint64(v.buffer)|uint64(v.offset)<<32)
		} else {
			from := long[v.buffer]
			copy(data[at:], from[v.offset:len(from):len(from)][:v.size])
		}
	}
	s.dataType, s.buffers = plain, [][]byte{s.buffers[0], arrow.GetBytes(offsets), data[:size]}
	return s
}
