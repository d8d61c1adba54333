package csvread

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Decoder decodes some columns of a table. It serves any number of goroutines.
type Decoder struct {
	// Sieve, if set, spares the copying of text in rows that will be dropped.
	Sieve *rows.Sieve
	// Remarks, if set, is told of odd records.
	Remarks *Remarks

	table   *Table
	misfit  error
	names   []string
	columns []typedColumn
	slots   []int // for each of the table's columns, its index in those, or -1
}

// Decoder returns a decoder of the wanted columns, which gives misfit as the cause
// where a value would change a guessed type.
func (t *Table) Decoder(wanted rows.ColumnSet, misfit error) *Decoder {
	d := &Decoder{table: t, misfit: misfit, slots: make([]int, len(t.Columns))}
	for k := range t.Columns {
		c := &t.Columns[k]
		if d.slots[k] = -1; wanted.Has(c.Name) {
			d.slots[k] = len(d.names)
			d.names, d.columns = append(d.names, c.Name), append(d.columns, typedColumn{c, c.reading()})
		}
	}
	return d
}

// A Failure is a record that could not be read.
type Failure struct {
	Record int
	Err    *rows.ValueError
}

// Decode returns a block's good rows, in chunks, and its bad records. If it cannot go on
// to the end of the block, it returns those before the fault, and the error.
func (d *Decoder) Decode(chunks, scratch *rows.Arena, file int, b *Block) (rows.Rows, []Failure, error) {
	layout := &d.table.Files[file]
	g := b.grid(scratch, layout, math.MaxInt)
	if d.Remarks != nil {
		g.findTotal()
		g.findBlank()
		if len(d.columns) > 0 && !slices.ContainsFunc(d.columns, func(c typedColumn) bool { return c.to.Kind != entry.KindString }) {
			g.findHeader(layout.HeaderLine) // a name would have made any column text
		}
		d.Remarks.add(file, g)
	}
	r := d.reader(chunks, scratch, g)
	columns := make([]rows.Column, len(d.columns))
	read := make([]bool, len(columns))
	var sifted []int // the fields that wait for the sieve
	for field, k := range layout.Columns {
		if slot := d.slots[k]; slot >= 0 && d.waits(slot) {
			sifted, columns[slot], read[slot] = append(sifted, field), rows.Column{Len: g.len}, true
		} else if slot >= 0 {
			columns[slot], read[slot] = r.read(field, &d.columns[slot]), true
		}
	}
	for slot := range columns {
		if !read[slot] {
			columns[slot] = rows.NullColumn(chunks, d.columns[slot].to, g.len)
		}
	}
	if sifted != nil {
		needed := newSelection(scratch, d.Sieve.Needed(rows.New(scratch, g.len, d.names, columns)), g.len)
		for _, field := range sifted {
			columns[d.slots[layout.Columns[field]]] = needed.textColumn(chunks, g.dialect, g.values(scratch, field))
		}
	}
	o := &origin{start: b.Start, layout: layout, text: b.text}
	out := rows.New(chunks, g.len, d.names, columns).WithOrigin(o, 0)
	if g.numbers != nil {
		out = out.WithRecords(o, rows.Clone(chunks, g.numbers[:g.len]))
	}
	if len(g.faults) == 0 && g.stop == nil {
		return out, nil, nil
	}
	return d.withoutFaults(out, g, o)
}

// waits reports whether a column is text that needs no check, and that the sieve does not read.
func (d *Decoder) waits(slot int) bool {
	c := &d.columns[slot]
	return d.Sieve != nil && c.to.Kind == entry.KindString && !c.Guessed() && !d.Sieve.Columns.Has(c.Name)
}

func (d *Decoder) reader(chunks, scratch *rows.Arena, g *grid) *columnReader {
	return &columnReader{
		grid: g, chunks: chunks, scratch: scratch, misfit: d.misfit,
		speller: speller{Spelling: d.table.Spelling, dialect: g.dialect},
	}
}

func (d *Decoder) withoutFaults(all rows.Rows, g *grid, o *origin) (rows.Rows, []Failure, error) {
	end, err := math.MaxInt, error(nil)
	if g.stop != nil {
		end, err = g.stop.record, d.describe(*g.stop, o)
	}
	slices.SortStableFunc(g.faults, func(a, b fault) int { return cmp.Compare(a.record, b.record) })
	var failures []Failure
	for _, f := range slices.CompactFunc(g.faults, func(a, b fault) bool { return a.record == b.record }) {
		if f.record < end {
			failures = append(failures, Failure{f.record, d.describe(f, o)})
		}
	}
	keep := rows.NewBitmap(all.Arena(), g.len, false)
	for row := 0; row < g.len && g.record(row) < end; row++ {
		if _, failed := slices.BinarySearchFunc(failures, g.record(row), func(f Failure, record int) int { return f.Record - record }); !failed {
			keep.Set(row)
		}
	}
	return all.Filter(keep), failures, err
}

func (d *Decoder) describe(f fault, o *origin) *rows.ValueError {
	err := &rows.ValueError{Place: o.Place(f.record), Text: string(f.text), Err: f.err}
	if f.err == ErrOpenQuote { //nolint:errorlint // never wrapped here
		err.Line += f.lines
		err.Text, _, _ = strings.Cut(err.Text, "\n")
	}
	if f.field < len(o.layout.Columns) {
		err.Column = d.table.Columns[o.layout.Columns[f.field]].Name
	}
	return err
}

// Misfits names the guessed columns whose types a block's first limit records would change.
func (d *Decoder) Misfits(scratch *rows.Arena, file int, b *Block, limit int) (names []string) {
	layout := &d.table.Files[file]
	r := d.reader(scratch, scratch, b.grid(scratch, layout, limit))
	for field, k := range layout.Columns {
		if slot := d.slots[k]; slot >= 0 && d.columns[slot].Guessed() {
			r.stop = nil
			if r.read(field, &d.columns[slot]); r.stop != nil {
				names = append(names, d.names[slot])
			}
		}
	}
	return names
}
