package excel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// A reader scans one sheet.
type reader struct {
	*openSheet
	from   *source
	layout *layout
	pass   *pass
	merges []merge
	wanted []wantedColumn
	slots  []int // for each of the sheet's columns in the table, its index in wanted, or -1
	idle   sync.Pool
}

type wantedColumn struct {
	entry.Field
	declared bool
	admitted evidence
}

func (s *source) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	var wanted []wantedColumn
	slots := make([]int, len(s.Columns))
	for k, c := range s.Columns {
		if slots[k] = -1; scan.Columns.Has(c.Name) {
			slots[k], wanted = len(wanted), append(wanted, wantedColumn{entry.Field{Name: c.Name, Type: c.typ()}, c.Declared != nil, c.Evidence.admitted()})
		}
	}
	return s.Cutter(s.own(), scan, func(ctx context.Context, file int) (filescan.File, error) {
		o, err := s.openSheet(ctx, file)
		if err != nil {
			return nil, err
		}
		r := &reader{openSheet: o, from: s, layout: &s.Layouts[file], wanted: wanted}
		for _, k := range r.layout.Columns {
			r.slots = append(r.slots, slots[k])
		}
		if r.merges, err = s.merges(ctx, o, r.layout); err == nil {
			r.pass, err = o.start(len(r.slots))
		}
		if err != nil {
			return nil, errors.Join(o.blame(err), o.Close())
		}
		return r, nil
	})
}

func (r *reader) Close() error { return errors.Join(r.pass.Close(), r.openSheet.Close()) }

func (r *reader) Next(memory extractor.Memory) (filescan.Piece, error) {
	b, err := r.pass.cut(memory.Scratch)
	if errors.Is(err, io.EOF) {
		err = r.finish()
	}
	return filescan.Piece{Start: b.offset, Decode: func() (extractor.Decoded, error) { return r.decode(memory.Chunks, b) }}, r.blame(err)
}

// finish reads what follows the rows, up to the checksum.
func (r *reader) finish() error {
	merged, err := r.pass.enter("mergeCells", "mergeCell")
	if merged && !r.from.options.fillMerged {
		r.from.met.Add(r.source, "merged cells have their value in the first and are null in the rest; to repeat it, use FillMerged")
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r.pass.In)
	}
	if err == nil {
		err = io.EOF
	}
	return err
}

type origin struct {
	source  string
	numbers []int32
}

func (o *origin) Place(record int) rows.Place {
	return rows.Place{Source: o.source, Line: int64(o.numbers[record]), Key: strconv.Itoa(int(o.numbers[record]))}
}

func (r *reader) decode(a *rows.Arena, b block) (extractor.Decoded, error) {
	g, _ := r.idle.Get().(*grid)
	if g == nil {
		g = &grid{book: r.workbook}
	}
	defer r.idle.Put(g)
	err := r.blame(g.parse(b.data, b.before, r.layout.First))
	g.fill(r.merges, r.layout)
	r.remark(g)
	place, faults := &origin{r.source, slices.Clone(g.numbers)}, filescan.Faults{}
	if misfit := r.sift(g, faults); misfit != nil {
		misfit.Place = place.Place(len(g.numbers))
		err = misfit
	}
	size := 0
	for i := range g.cells {
		if c := &g.cells[i]; c.kind.hasText() {
			size += len(g.text(c))
		}
	}
	if size > math.MaxInt32 { // by repeating a shared text
		return extractor.Decoded{}, r.blame(rows.ErrTooLarge)
	}
	names, columns := r.columns(a, g, faults)
	return faults.Divide(rows.New(a, len(g.numbers), names, columns).WithOrigin(place, 0)), err
}

// remark notes where the rows may not be what the sheet shows.
func (r *reader) remark(g *grid) {
	if g.formulas && r.stale {
		r.from.met.Add(r.source, "the workbook asks for its formulas to be worked out when it is opened, so their saved results may be placeholders")
	}
	if n := len(g.numbers); n > 0 && int(g.numbers[n-1]-g.numbers[0]) >= n {
		r.from.met.Add(r.source, "blank rows are passed over")
	}
	if g.padded {
		r.from.met.Add(r.source, "some numbers are shown with leading zeros, and are read without; to add those, use PadLeft")
	}
	first := len(g.cells) - 1 // of the last row
	for first > 0 && g.cells[first-1].row == g.cells[first].row {
		first--
	}
	if first >= 0 && len(r.slots) > 1 && g.cells[first].kind == isText && csvread.IsTotal(g.text(&g.cells[first])) {
		r.from.met.Add(r.source, fmt.Sprintf("row %d looks like a total, and is read as data; to pass over it, filter it out", g.numbers[g.cells[first].row]))
	}
}

// sift keeps the cells that give a wanted column a value, and numbers their columns from the table's
// first. It ends the grid before a cell that does not fit a guessed type, and returns that.
func (r *reader) sift(g *grid, faults filescan.Faults) *rows.ValueError {
	kept := g.cells[:0]
	defer func() { g.cells = kept }()
	for _, c := range g.cells {
		k := int(c.column) - r.layout.Left
		if k < 0 || k >= len(r.slots) {
			if text := g.spelling(&c); len(text) > 0 || c.kind == isUncached {
				err := fmt.Errorf("cell %s lies outside the table; give its column a heading or, if the header was misjudged, use Skip", g.name(&c))
				faults.Add(int(c.row), "", &rows.ValueError{Text: string(text), Err: err})
			}
			continue
		} else if r.slots[k] < 0 {
			continue
		}
		w := &r.wanted[r.slots[k]]
		switch {
		case !w.declared && w.admitted&(1<<c.kind) == 0:
			kept = slices.DeleteFunc(kept, func(other cell) bool { return other.row == c.row })
			g.numbers = g.numbers[:c.row]
			return &rows.ValueError{Column: w.Name, Text: string(g.spelling(&c)), Err: extractor.ErrMisfit}
		case w.declared && c.kind <= isFloat && formatsOfTypes[w.Type.Kind] != asNumber:
			if err := g.readAsSerial(&c, formatsOfTypes[w.Type.Kind]); err != nil {
				faults.Add(int(c.row), w.Name, err)
				continue
			}
		case c.kind < isNullWord, c.kind == isNullWord && w.Type.Kind == entry.KindString:
		case c.kind == isNullWord, c.kind == isError && r.from.options.errorsAsNull:
			continue
		case c.kind == isUncached:
			faults.Add(int(c.row), w.Name, fmt.Errorf("the formula in cell %s has no saved result; open the workbook in a spreadsheet and save it", g.name(&c)))
			continue
		case !w.declared || w.Type.Kind != entry.KindString:
			err := fmt.Errorf("cell %s holds an error; to read it as null use ErrorsAsNull, or declare the column as text", g.name(&c))
			faults.Add(int(c.row), w.Name, &rows.ValueError{Text: string(g.text(&c)), Err: err})
			continue
		}
		if c.column = int16(k); w.Type.Kind == entry.KindString && !c.kind.hasText() {
			c.kind, c.bits = isText, g.texts.add(g.spelling(&c))
		}
		kept = append(kept, c)
	}
	return nil
}

// formatsOfTypes says how a bare number is read in a column that is declared to hold times.
var formatsOfTypes = map[entry.Kind]numberFormat{
	entry.KindDate: asDate, entry.KindDateTime: asDateTime, entry.KindTimestamp: asDateTime, entry.KindTime: asTime, entry.KindDuration: asDuration,
}

func (g *grid) readAsSerial(c *cell, format numberFormat) error {
	serial := float64(int64(c.bits))
	if c.kind == isFloat {
		serial = math.Float64frombits(c.bits)
	}
	k, bits, ok := g.book.moment(serial, format)
	if !ok {
		return &rows.ValueError{Text: string(g.spelling(c)), Err: errors.New("is no date or time on Excel's scale")}
	}
	c.kind, c.bits = k, uint64(bits)
	return nil
}

func (g *grid) name(c *cell) string {
	return letters(int(c.column)) + strconv.Itoa(int(g.numbers[c.row]))
}
