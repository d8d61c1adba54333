package jsonread

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// errFull asks for the record to be read again, into a new chunk.
var errFull = errors.New("the chunk has too many keys for its values")

// MaxKeys is the most keys that a record may have at its top level.
const MaxKeys = 100_000

var errTooWide = fmt.Errorf("the record has more than %d keys, which is the limit", MaxKeys)

const (
	firstCapacity = 8
	growth        = 8
)

// A decoder turns the records of one text into chunks.
type decoder struct {
	cellReader
	job
	keys   keyTable
	buffer []byte     // for an escaped key
	memory rows.Arena // for the cells

	// The chunk in the making.
	head     key // stands before each record's first key
	leads    leadTable
	active   []*key
	columns  []*key
	first    int     // the record that is row 0
	skipped  []int32 // the records since then that failed
	rows     int
	capacity int
	values   int
	shapes   rows.ShapeBuilder

	// The keys of the last row, which hold for the next unless it is reshaped.
	reshaped bool
	list     []int32
	shape    int32
	width    int
}

type job struct {
	want   rows.ColumnSet
	origin rows.Origin
	chunks *rows.Arena
	utf8   bool // the whole text is known to be
	result Result

	record  int // its number
	start   int // its offset
	lastEnd int // the offset after the record before, or 0 if that failed
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(s scanner, want rows.ColumnSet, origin rows.Origin, chunks *rows.Arena) *decoder {
	d := decoders.Get().(*decoder)
	d.scanner, d.job = s, job{want: want, origin: origin, chunks: chunks, utf8: utf8check.Valid(s.src[:s.end])}
	d.startChunk()
	return d
}

// finish returns the result, after which the decoder must not be used.
func (d *decoder) finish() Result {
	d.endChunk()
	result := d.result
	slices.Sort(result.Omitted)
	result.Omitted = slices.Compact(result.Omitted)
	d.scanner, d.job = scanner{}, job{}
	decoders.Put(d)
	return result
}

// read scans the record at i, or as [decoder.object] has it, some more. The caller checks what
// follows the last, and then calls settle.
func (d *decoder) read(i int) int {
	if d.start = i; d.src[i] != '{' {
		return d.notObject(i)
	}
	if d.rows == d.capacity {
		d.grow()
	}
	end := d.object()
	if end == failed && errors.Is(d.fault.err, errFull) {
		d.discard()
		d.endChunk()
		return d.object()
	}
	return end
}

// settle keeps the record that read scanned up to end as a row, or as a failure.
func (d *decoder) settle(end int) {
	if !d.utf8 && end != failed {
		d.checkEncoding(d.start, end)
	}
	if end == failed || d.flaw.err != nil {
		d.reject()
		return
	}
	if d.reshaped {
		d.reshape()
	}
	d.keep(1)
	d.lastEnd = end
	if rows.TooSparse(d.rows, len(d.active), d.values) {
		d.endChunk()
	}
}

// keep counts n more rows with the keys of the last.
func (d *decoder) keep(n int) {
	for range n {
		d.shapes.Append(d.shape)
	}
	d.record, d.rows, d.values = d.record+n, d.rows+n, d.values+n*d.width
}

func (d *decoder) reject() {
	err := d.describe(d.start)
	if d.origin != nil {
		err.Place = d.origin.Place(d.record)
	}
	d.result.Failures = append(d.result.Failures, Failure{d.record, err})
	d.skipped = append(d.skipped, int32(d.record))
	d.record, d.lastEnd = d.record+1, 0
	if d.discard(); d.rows == 0 {
		d.endChunk()
	}
}

// discard undoes read.
func (d *decoder) discard() {
	d.fault, d.flaw = problem{}, problem{}
	if d.rows < d.capacity {
		for _, k := range d.active {
			k.tags[d.rows] = tagAbsent
		}
	}
}

func (d *decoder) reshape() {
	list, kept, width := slices.Grow(d.list[:0], len(d.active))[:len(d.active)], 0, 0
	for k := d.head.next; k != nil; k = k.next {
		if k.column == unplaced {
			d.place(k)
		}
		list[kept], width = k.column, width+1
		if k.column != omitted {
			kept++
		}
	}
	d.list, d.width = list[:kept], width
	d.shape, d.reshaped = d.shapes.Intern(d.list), false
}

func (d *decoder) place(k *key) {
	if d.want.Has(k.name) {
		k.column, d.columns = int32(len(d.columns)), append(d.columns, k)
	} else {
		k.column, d.result.Omitted = omitted, append(d.result.Omitted, k.name)
	}
}

// admit gives a key its cells, unless the chunk should end first or has too many.
func (d *decoder) admit(k *key) bool {
	if len(d.active) == MaxKeys || d.rows > 0 && rows.TooSparse(d.rows, len(d.active)+1, d.values) {
		return false
	}
	k.grow(&d.memory, d.capacity)
	d.active = append(d.active, k)
	return true
}

func (d *decoder) grow() {
	d.capacity *= growth
	for _, k := range d.active {
		k.grow(&d.memory, d.capacity)
	}
}

func (d *decoder) endChunk() {
	if d.rows > 0 {
		d.result.Chunks = append(d.result.Chunks, d.chunk())
	}
	for _, k := range d.active {
		k.leadSize, k.next, k.cells, k.column = 0, nil, cells{}, unplaced
	}
	if len(d.keys.byName) > maxKeptKeys {
		d.keys = keyTable{}
	}
	d.memory.Reset()
	d.startChunk()
}

func (d *decoder) startChunk() {
	d.head, d.leads, d.shapes, d.reshaped = key{}, leadTable{}, rows.ShapeBuilder{}, true
	d.active, d.columns, d.skipped, d.numbers = d.active[:0], d.columns[:0], d.skipped[:0], d.numbers[:0]
	d.first, d.rows, d.values, d.capacity = d.record, 0, 0, firstCapacity
}

func (d *decoder) chunk() rows.Rows {
	names, columns := make([]string, len(d.columns)), make([]rows.Column, len(d.columns))
	for i, k := range d.columns {
		names[i], columns[i] = k.name, d.column(d.chunks, k.cells, d.rows)
	}
	chunk := rows.New(d.chunks, d.rows, names, columns).WithShapes(d.shapes.Shapes())
	if len(d.skipped) == 0 {
		return chunk.WithOrigin(d.origin, d.first)
	}
	records, skipped := rows.Alloc[int32](d.chunks, d.rows)[:0], d.skipped
	for record := int32(d.first); len(records) < d.rows; record++ {
		if len(skipped) > 0 && skipped[0] == record {
			skipped = skipped[1:]
		} else {
			records = append(records, record)
		}
	}
	return chunk.WithRecords(d.origin, records)
}
