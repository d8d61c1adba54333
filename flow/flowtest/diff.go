package flowtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/human"
	"github.com/rowmill/rowmill/rows"
)

const (
	shownRows    = 20 // that differ
	shownColumns = 8  // beyond which those that agree are left out
)

// Diff returns "" if the rows are equal, and else a table of those that differ, with their numbers
// from 0, their neighbours and a mark under each cell that is wrong.
//
// Values must agree in kind, so 1 is neither 1.0 nor "1", and a missing key is not null.
// Timestamps are equal if they are the same instant in the same zone. The order of columns is ignored.
func Diff(want, got rows.Rows, options ...Option) string {
	d := difference{settings: settingsOf(options), want: recordsOf(want), got: recordsOf(got)}
	if d.unordered {
		d.pairs = d.unmatched(d.want, d.got)
	} else {
		d.pairs = d.align(d.want, d.got)
	}
	differing := slices.DeleteFunc(slices.Clone(d.pairs), func(p pair) bool { return p.same })
	if len(differing) == 0 {
		return ""
	}
	d.chooseColumns(slices.Concat(want.Schema().Names(), got.Schema().Names()), differing)
	summary := fmt.Sprintf("rows: want %d, got %d, %d not equal", want.Len(), got.Len(), len(differing))
	if len(differing) > shownRows {
		summary += fmt.Sprintf(", of which the first %d are shown", shownRows)
	}
	return d.table() + summary + "\n"
}

type difference struct {
	settings
	want, got []record
	pairs     []pair
	columns   []string
}

func (d *difference) chooseColumns(names []string, differing []pair) {
	for _, name := range names {
		if !slices.Contains(d.columns, name) {
			d.columns = append(d.columns, name)
		}
	}
	room := shownColumns
	for _, name := range d.columns {
		if d.anyWrong(differing, name) {
			room--
		}
	}
	d.columns = slices.DeleteFunc(d.columns, func(name string) bool {
		if d.anyWrong(differing, name) {
			return false
		}
		room--
		return room < 0
	})
}

func (d *difference) anyWrong(pairs []pair, column string) bool {
	return slices.ContainsFunc(pairs, func(p pair) bool { return d.wrong(p, column) })
}

// wrong reports whether a pair has two rows, which differ in a column.
func (d *difference) wrong(p pair, column string) bool {
	if p.want == none || p.got == none {
		return false
	}
	a, wanted := d.want[p.want][column]
	b, came := d.got[p.got][column]
	return wanted != came || !d.sameCell(a, b)
}

func (d *difference) table() string {
	lines, shown := [][]string{append([]string{"  row"}, d.columns...)}, 0
	differs := func(i int) bool { return 0 <= i && i < len(d.pairs) && !d.pairs[i].same }
	for i, p := range d.pairs {
		switch {
		case shown == shownRows:
		case !p.same:
			lines, shown = append(lines, d.lines(p)...), shown+1
		case differs(i-1) || differs(i+1):
			lines = append(lines, d.line(" ", p.got, d.got))
		}
	}
	return layOut(lines)
}

// lines shows a pair that differs.
func (d *difference) lines(p pair) [][]string {
	switch {
	case p.got == none:
		return [][]string{d.line("-", p.want, d.want)}
	case p.want == none:
		return [][]string{d.line("+", p.got, d.got)}
	}
	want, got, marks := d.line("-", p.want, d.want), d.line("+", p.got, d.got), make([]string, 1+len(d.columns))
	for i, name := range d.columns {
		if !d.wrong(p, name) {
			continue
		}
		if want[i+1] == got[i+1] {
			want[i+1], got[i+1] = d.want[p.want][name].String(), d.got[p.got][name].String()
		}
		marks[i+1] = strings.Repeat("^", max(human.Terminal.StringWidth(want[i+1]), human.Terminal.StringWidth(got[i+1])))
	}
	return [][]string{want, got, marks}
}

func (d *difference) line(sign string, place int, side []record) []string {
	return append([]string{sign + " " + strconv.Itoa(place)}, side[place].texts(d.columns)...)
}

func (r record) texts(columns []string) []string {
	texts := make([]string, len(columns))
	for i, name := range columns {
		if c, ok := r[name]; ok {
			texts[i] = textOf(c.value)
		}
	}
	return texts
}

// layOut aligns lines of equally many cells.
func layOut(lines [][]string) string {
	return strings.Join(human.Align(lines, " | ", func(int) bool { return false }), "")
}
