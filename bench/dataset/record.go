package dataset

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"time"
)

// A record encodes one row, or one object within a row, a value at a time.
type record struct {
	format  Format
	columns []Column
	values  [][]byte  // by column, encoded
	order   []int     // the columns as they are written
	objects []*record // by column, for those of kind Object
	filled  int
	scratch []byte // for building a text
}

func newRecord(format Format, columns []Column) *record {
	n := len(columns)
	r := &record{format: format, columns: columns, values: make([][]byte, n), order: make([]int, n), objects: make([]*record, n)}
	for i, column := range columns {
		if column.Kind == Object {
			r.objects[i] = newRecord(NDJSON, column.Fields)
		}
	}
	return r
}

func (r *record) reset() {
	r.filled = 0
	for i := range r.order {
		r.order[i] = i
	}
}

func (r *record) shuffle(random *rand.Rand) {
	random.Shuffle(len(r.order), func(i, j int) { r.order[i], r.order[j] = r.order[j], r.order[i] })
}

func (r *record) appendTo(out []byte) []byte {
	if r.format == NDJSON {
		out = append(out, '{')
	}
	for position, i := range r.order {
		if position > 0 {
			out = append(out, ',')
		}
		if r.format == NDJSON {
			out = append(append(append(out, '"'), r.columns[i].Name...), '"', ':')
		}
		out = append(out, r.values[i]...)
	}
	if r.format == NDJSON {
		out = append(out, '}')
	}
	return out
}

// next returns the next column's buffer, emptied, and add stores it again.
func (r *record) next() []byte { return r.values[r.filled][:0] }

func (r *record) add(value []byte) {
	r.values[r.filled] = value
	r.filled++
}

func (r *record) null() {
	if r.format == NDJSON {
		r.add(append(r.next(), "null"...))
		return
	}
	r.add(r.next())
}

func (r *record) int(v int)   { r.add(strconv.AppendInt(r.next(), int64(v), 10)) }
func (r *record) bool(v bool) { r.add(strconv.AppendBool(r.next(), v)) }

func (r *record) float(v float64) { r.add(strconv.AppendFloat(r.next(), v, 'f', -1, 64)) }

// cents adds a number with two decimals.
func (r *record) cents(v int) {
	r.add(append(strconv.AppendInt(r.next(), int64(v/100), 10), '.', byte('0'+v/10%10), byte('0'+v%10)))
}

func (r *record) time(t time.Time) { r.text(t.UTC().AppendFormat(r.scratch[:0], time.RFC3339)) }

func (r *record) string(s string) { r.text(append(r.scratch[:0], s...)) }

// text adds s, which was built on r.scratch and holds no backslash and no
// control character but the line feed.
func (r *record) text(s []byte) {
	r.scratch = s
	if r.format == CSV && len(s) > 0 && !bytes.ContainsAny(s, "\",\n") {
		r.add(append(r.next(), s...))
		return
	}
	out := append(r.next(), '"')
	for _, c := range s {
		switch {
		case c == '"' && r.format == CSV:
			out = append(out, '"', '"')
		case c == '"':
			out = append(out, '\\', '"')
		case c == '\n' && r.format == NDJSON:
			out = append(out, '\\', 'n')
		default:
			out = append(out, c)
		}
	}
	r.add(append(out, '"'))
}

// words adds a list of n words to an object.
func (r *record) words(random *rand.Rand, n int) {
	out := append(r.next(), '[')
	for i := range n {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), pick(random, english)...), '"')
	}
	r.add(append(out, ']'))
}

// object adds the object that fill fills, with its keys in a random order.
func (r *record) object(random *rand.Rand, fill func(*record)) {
	inner := r.objects[r.filled]
	inner.reset()
	fill(inner)
	inner.shuffle(random)
	if r.format == CSV {
		r.text(inner.appendTo(r.scratch[:0]))
		return
	}
	r.add(inner.appendTo(r.next()))
}
