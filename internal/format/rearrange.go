package format

import (
	"bufio"
	"slices"

	"github.com/rowmill/rowmill/rows"
)

// A Rearranger takes what [CSV.Records] returned, in pieces of any size, and writes each record
// with its fields in other places. It holds one record at a time.
type Rearranger struct {
	format   CSV
	out      *bufio.Writer
	sources  []int
	specials *byteSet

	pending []byte // starts with a record
	scanned int
	quoted  bool
	starts  []int // of the record's fields so far
}

// Rearrange returns a writer that moves field i of each record to places[i] among width fields.
// The other fields are null.
func (f CSV) Rearrange(out *bufio.Writer, places []int, width int) *Rearranger {
	r := &Rearranger{format: f, out: out, starts: []int{0}}
	specials := "\"\n" + string(f.Separator)
	if n := len(places); n == 0 || slices.IsSorted(places) && places[n-1] == n-1 {
		// No field moves, so the whole record can pass for the first.
		specials, places, width = "\"\n", []int{0}, width-max(n, 1)+1
	}
	r.specials, r.sources = newByteSet(0, specials), slices.Repeat([]int{-1}, width)
	for i, place := range places {
		r.sources[place] = i
	}
	return r
}

func (r *Rearranger) Write(p []byte) (int, error) {
	data := append(slices.Grow(r.pending, len(p)+rows.Slack), p...)
	for at := r.specials.next(data, r.scanned); at < len(data); at = r.specials.next(data, at+1) {
		switch {
		case data[at] == '"':
			r.quoted = !r.quoted
		case r.quoted:
		case data[at] != '\n':
			r.starts = append(r.starts, at+1)
		default:
			r.starts = append(r.starts, at+2-len(r.format.LineEnd))
			if err := r.writeRecord(data, r.starts); err != nil {
				return 0, err
			}
			r.starts = append(r.starts[:0], at+1)
		}
	}
	if done := r.starts[0]; done > 0 {
		data = data[:copy(data, data[done:])]
		for i := range r.starts {
			r.starts[i] -= done
		}
	}
	r.pending, r.scanned = data, len(data)
	return len(p), nil
}

// writeRecord writes the record whose field i ends one byte before starts[i+1].
func (r *Rearranger) writeRecord(data []byte, starts []int) error {
	record := r.out.AvailableBuffer()
	for _, i := range r.sources {
		if i >= 0 {
			record = append(record, data[starts[i]:starts[i+1]-1]...)
		}
		record = append(record, r.format.Separator)
	}
	_, err := r.out.Write(append(record[:len(record)-1], r.format.LineEnd...))
	return err
}
