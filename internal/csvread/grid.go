package csvread

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// ErrEncoding is the cause where text is not UTF-8.
var ErrEncoding = errors.New("the text is not UTF-8; name the file's encoding with Encoding, such as \"windows-1252\"")

// A grid is the well-formed records of a block, as rows of equally many fields.
type grid struct {
	*Block
	len     int
	bounds  []int32 // see parse.Fields
	step    int     // bounds for each field: its start, and perhaps one past its end
	width   int
	lastGap int32 // of a row's last field

	nullWords []string

	numbers []int32 // each row's record, or nil if row i is record i
	faults  []fault // the records left out, in order
	stop    *fault  // what ended the grid early
	remarks map[remark]int32
}

// A fault is what is wrong with a record.
type fault struct {
	record int
	field  int   // or -1
	lines  int64 // from the record's start to the fault
	text   []byte
	err    error
}

// grid lays out the block's first limit records.
func (b *Block) grid(scratch *rows.Arena, l *Layout, limit int) *grid {
	starts, width := b.fieldStarts(scratch), len(l.Columns)
	valid := b.ascii || utf8check.Valid(b.text)
	g := &grid{Block: b, len: min(b.ends, limit), bounds: starts, step: 1, width: width, lastGap: 1, nullWords: l.NullWords}
	if width == 0 || valid && l.SkipPrefixes == nil && b.regular(starts, l) {
		g.lastGap += int32(min(b.crlf, 1))
		return g
	}
	g.len, g.step = 0, 2
	most := b.mostRecords(scratch, l)
	g.bounds, g.numbers = rows.Alloc[int32](scratch, 2*most*width), rows.Alloc[int32](scratch, most)
	number, last := 0, b.Start.Before
	for r := range b.split(starts) {
		before := last
		if len(r.fields) > 1 || !isBlank(b.at(r.span)) {
			last = len(r.fields)
		}
		if number == limit {
			break
		}
		if b.passesOver(r, l) {
			if b.isEmpty(r) {
				g.remark(emptySkipped, r.from)
			}
			continue
		}
		if f := b.check(r, before, l, valid); f == nil {
			g.add(r, number, l)
		} else if f.record = number; errors.Is(f.err, ErrOpenQuote) {
			g.stop = f
			break
		} else {
			g.faults = append(g.faults, *f)
		}
		number++
	}
	return g
}

// regular reports whether every line is a record of the layout's width, needs no mending and is not empty.
func (b *Block) regular(starts []int32, l *Layout) bool {
	width := len(l.Columns)
	emptySize := int32(width + min(b.crlf, 1))
	if width == 1 {
		emptySize = 0 // a blank line is an ordinary null, unless it is passed over
	}
	if b.fields != b.ends*width || len(b.strays) > 0 || b.dialect.Padded || b.crlf != 0 && b.crlf != b.ends {
		return false
	}
	for i := width; i < len(starts); i += width {
		if b.text[starts[i]-1] == b.dialect.Separator || starts[i]-starts[i-width] == emptySize {
			return false
		}
	}
	for i := 1; width == 1 && l.SkipEmpty && i < len(starts); i++ {
		if line := b.text[starts[i-1]:starts[i]]; line[0] <= ' ' && isBlank(line) {
			return false
		}
	}
	return true
}

func (b *Block) check(r *record, before int, l *Layout, validText bool) *fault {
	in := func(field int, err error) *fault {
		s := r.fields[field]
		return &fault{field: field, lines: CountLines(b.text[r.from:s.from]), text: b.at(s), err: err}
	}
	if r.fault != nil {
		return in(r.faulty, r.fault)
	}
	if !validText {
		if i := slices.IndexFunc(r.fields, func(s span) bool { return !utf8.Valid(b.at(s)) }); i >= 0 {
			return in(i, ErrEncoding)
		}
	}
	count, width := len(r.fields), len(l.Columns)
	var advice string
	switch {
	case count < l.MinFields:
		doubt := b.doubtShort(r, before, l)
		if doubt == nil {
			return nil
		}
		advice = doubt.Error() + "; to read missing fields as null all the same, use Ragged"
	case count <= width:
		return nil
	case b.filled(r.fields) > width:
		advice = "quote a value that holds the separator or, if the table was misjudged, use Separator or Skip"
	case count > l.MaxFields:
		advice = "to pass over empty fields at the end, use Ragged"
	default:
		return nil
	}
	err := fmt.Errorf("wrong number of fields: found %d, want %d; %s", count, width, advice)
	return &fault{field: min(count, width), text: b.at(r.span), err: err}
}

// filled counts the fields up to the last that holds anything.
func (b *Block) filled(fields []span) int {
	for i, field := range slices.Backward(fields) {
		if content, _ := b.dialect.value(b.at(field)); len(content) > 0 {
			return i + 1
		}
	}
	return 0
}

func (g *grid) add(r *record, number int, l *Layout) {
	switch {
	case g.isEmpty(r):
		g.remark(emptyRecord, r.from)
	case len(r.fields) < l.MinFields:
		g.remark(shortRecord, r.from)
	}
	row := g.bounds[2*g.len*g.width:][:2*g.width]
	for k := range g.width {
		var field span
		if k < len(r.fields) {
			field = r.fields[k]
		}
		row[2*k], row[2*k+1] = field.from, field.to+1
	}
	g.numbers[g.len] = int32(number)
	g.len++
}

func (g *grid) record(row int) int {
	if g.numbers == nil {
		return row
	}
	return int(g.numbers[row])
}

// column returns field k of every row.
func (g *grid) column(k int) *parse.Fields {
	f := &parse.Fields{Data: g.text, Len: g.len, Stride: g.step * g.width, Gap: 1, EmptyIsNull: true}
	if g.len > 0 {
		f.Bounds = g.bounds[k*g.step:]
	}
	if k == g.width-1 {
		f.Gap = g.lastGap
	}
	return f
}

// values is [grid.column] with each field that is one of the null words made empty.
func (g *grid) values(scratch *rows.Arena, k int) *parse.Fields {
	f := g.column(k)
	if len(g.nullWords) == 0 {
		return f
	}
	bounds := rows.Alloc[int32](scratch, 2*f.Len)
	for row := range f.Len {
		field, start := f.At(row), f.Bounds[row*f.Stride]
		if text, _ := g.dialect.value(field); isOneOf(g.nullWords, text) {
			field = nil
		}
		bounds[2*row], bounds[2*row+1] = start, start+int32(len(field))
	}
	return &parse.Fields{Data: f.Data, Bounds: bounds, Len: f.Len, Stride: 2, EmptyIsNull: true}
}

// Records counts the block's records, good and bad.
func (b *Block) Records(scratch *rows.Arena, l *Layout) (n int) {
	for range b.records(b.fieldStarts(scratch), l) {
		n++
	}
	return n
}
