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
	remarkKinds
)

var remarkTexts = [remarkKinds]string{
	shortRecord:  "the record is short; the fields that it lacks are null, as in any others",
	emptyRecord:  "a line of only separators is read as a row of nulls; to pass over such lines, use SkipEmptyRows(true)",
	emptySkipped: "lines of only separators are passed over; to read them as nulls, use SkipEmptyRows(false)",
	totalRecord:  "the record looks like a total, and is read as data; to pass over it, use SkipPrefix",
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
		place := remarkPlace{file, g.Start.Line + countLines(g.text[:at]), g.Start.Source}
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

// findTotal looks at the first filled field of the last row that has one.
func (g *grid) findTotal() {
	for row := g.len - 1; row >= 0 && g.width > 1; row-- {
		for k := range g.width {
			label, _ := g.dialect.value(g.column(k).At(row))
			if len(label) == 0 {
				continue
			}
			label = bytes.TrimSuffix(label, []byte(":"))
			if slices.ContainsFunc(totalWords, func(word string) bool { return bytes.EqualFold(label, []byte(word)) }) {
				g.remark(totalRecord, g.bounds[row*g.step*g.width])
			}
			return
		}
	}
}
