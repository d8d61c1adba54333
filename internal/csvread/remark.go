package csvread

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A remark is something about a record that was read, of which the user should know.
type remark uint8

const (
	shortRecord remark = iota
	emptyRecord
	emptySkipped
	totalRecord
	blankRecord
	headerAgain
	remarkKinds
)

var remarkTexts = [remarkKinds]string{
	shortRecord:  "the record is short; the fields that it lacks are null, as in any others. A line break without quotes would look the same",
	emptyRecord:  "a line of only separators is read as a row of nulls; to pass over such lines, use SkipEmptyRows(true)",
	emptySkipped: "lines of only separators are passed over; to read them as nulls, use SkipEmptyRows(false)",
	totalRecord:  "the record looks like a total, and is read as data; to pass over it, use SkipPrefix",
	blankRecord:  "a blank line is read as a null, since there is one column; to pass over such lines, use SkipEmptyRows(true)",
	headerAgain:  "the record repeats the header, and is read as data; to pass over it, filter it out",
}

// Remarks collects the first place of each kind of odd record. The zero value is ready, for any number of goroutines.
type Remarks struct {
	mu    sync.Mutex
	first map[remark]remarkPlace
}

type remarkPlace struct {
	file   int
	line   int64
	source string
}

// add takes a grid's remarks.
func (r *Remarks) add(file int, g *grid) {
	for kind, at := range g.remarks {
		place := remarkPlace{file, g.Start.Line + CountLines(g.text[:at]), g.Start.Source}
		r.mu.Lock()
		if r.first == nil {
			r.first = map[remark]remarkPlace{}
		}
		if old, ok := r.first[kind]; !ok || cmp.Or(cmp.Compare(place.file, old.file), cmp.Compare(place.line, old.line)) < 0 {
			r.first[kind] = place
		}
		r.mu.Unlock()
	}
}

// Notes returns a sentence for each kind that was met.
func (r *Remarks) Notes() (notes []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, kind := range slices.Sorted(maps.Keys(r.first)) {
		notes = append(notes, fmt.Sprintf("%s:%d: %s", r.first[kind].source, r.first[kind].line, remarkTexts[kind]))
	}
	return notes
}

// remark notes where the first record of a kind starts.
func (g *grid) remark(kind remark, at int32) {
	if g.remarks == nil {
		g.remarks = map[remark]int32{}
	}
	if _, ok := g.remarks[kind]; !ok {
		g.remarks[kind] = at
	}
}

var totalWords = []string{"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "totaal", "合計", "合计"}

// IsTotal reports whether a row that starts with this text is likely to sum up the others.
func IsTotal(label []byte) bool {
	label = bytes.TrimSuffix(label, []byte(":"))
	return slices.ContainsFunc(totalWords, func(word string) bool { return bytes.EqualFold(label, []byte(word)) })
}

func (g *grid) rowStart(row int) int32 { return g.bounds[row*g.step*g.width] }

// findBlank looks for a blank line in a table of one column.
func (g *grid) findBlank() {
	if g.width != 1 {
		return
	}
	for row, fields := 0, g.column(0); row < g.len; row++ {
		if len(fields.At(row)) == 0 {
			g.remark(blankRecord, g.rowStart(row))
			return
		}
	}
}

// findHeader looks for a repeat of the header, as joining files end to end leaves.
func (g *grid) findHeader(header string) {
	const mark = "\uFEFF"
	for row := 0; row < g.len && header != ""; row++ {
		if line := g.text[g.rowStart(row):]; line[0] == header[0] || line[0] == mark[0] {
			line = bytes.TrimPrefix(line, []byte(mark))
			if n := len(header); len(line) > n && isLineEnd(line[n]) && string(line[:n]) == header {
				g.remark(headerAgain, g.rowStart(row))
				return
			}
		}
	}
}

// findTotal looks at the first filled field of the last row that has one.
func (g *grid) findTotal() {
	for row := g.len - 1; row >= 0 && g.width > 1; row-- {
		for k := range g.width {
			label, _ := g.dialect.value(g.column(k).At(row))
			if len(label) == 0 {
				continue
			}
			if IsTotal(label) {
				g.remark(totalRecord, g.rowStart(row))
			}
			return
		}
	}
}
