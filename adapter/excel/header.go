package excel

import (
	"bytes"
	"context"
	"encoding/csv"
	"math"
	"slices"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/rows"
)

// A layout is where a sheet has its table.
type layout struct {
	// First is the number of the first row below the header, and Left the first column, from 0.
	First int `json:"first"`
	Left  int `json:"left"`
	// Columns gives each of the sheet's columns from there on its place in the table.
	Columns []int `json:"columns"`
}

const headRows = 100

// A head is the first rows of a sheet, as text.
type head struct {
	numbers     []int
	rows        []map[int]string
	left, right int // the columns that are used, also further down
}

// readHead reads at least one block, for the table's width.
func (o *openSheet) readHead(ctx context.Context, first int) (*head, error) {
	h := &head{left: math.MaxInt}
	_, err := o.grids(ctx, 1, first, func(g *grid) bool {
		for _, c := range g.cells {
			number := int(g.numbers[c.row])
			if c.kind == isNullWord && len(g.text(&c)) == 0 {
				continue
			}
			h.left, h.right = min(h.left, int(c.column)), max(h.right, int(c.column)+1)
			if last := len(h.numbers) - 1; last < 0 || h.numbers[last] != number {
				if last+1 == headRows {
					continue
				}
				h.numbers, h.rows = append(h.numbers, number), append(h.rows, map[int]string{})
			}
			h.rows[len(h.rows)-1][int(c.column)] = string(bytes.TrimSpace(g.spelling(&c)))
		}
		return len(h.rows) < headRows
	})
	if h.left = min(h.left, h.right); isRowError(err) && len(h.rows) > 0 {
		err = nil // the scan reports it, after the rows before it
	}
	return h, err
}

// detect finds the header by the rules for CSV: it shows them the rows as a spreadsheet would save them.
func (h *head) detect(o *csvread.Options, first int) (*csvread.Header, layout, error) {
	text := bytes.NewBufferString("\n") // so that no cell is taken for a sep= line
	w, ends := csv.NewWriter(text), make([]int64, len(h.rows))
	for i, row := range h.rows {
		if i > 0 && h.numbers[i] > h.numbers[i-1]+1 {
			text.WriteByte('\n')
		}
		fields := make([]string, h.right-h.left)
		for column, value := range row {
			fields[column-h.left] = value
		}
		if err := w.WriteAll([][]string{fields}); err != nil {
			return nil, layout{}, err
		}
		ends[i] = int64(text.Len())
	}
	header, err := csvread.Detect(csvread.Head{Text: slices.Grow(text.Bytes(), rows.Slack), EOF: true}, o)
	if err != nil {
		return nil, layout{}, err
	}
	l := layout{First: first, Left: h.left}
	for i, end := range ends {
		if end <= header.Offset && !o.NoHeader {
			l.First = h.numbers[i] + 1
		}
	}
	return header, l, nil
}
