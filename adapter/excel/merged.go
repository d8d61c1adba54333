package excel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

const maxMerges = 1 << 20

// A merge is a range of cells that shows as one.
type merge struct {
	top, bottom int32 // row numbers
	left, right int16
	first       *cell // or nil if it is empty
	text        []byte
}

// merges returns the ranges that start in the table, with their values. A sheet lists them after
// its rows, so that takes two passes.
func (o *openSheet) merges(ctx context.Context, l *layout) ([]merge, error) {
	merges, err := o.mergedRanges(ctx, l.First)
	if err != nil || merges == nil {
		return nil, err
	}
	slices.SortFunc(merges, func(a, b merge) int { return cmp.Or(cmp.Compare(a.top, b.top), cmp.Compare(a.left, b.left)) })
	left := merges
	_, err = o.grids(ctx, len(l.Columns), l.First, func(g *grid) bool {
		for _, c := range g.cells {
			for len(left) > 0 {
				order := cmp.Or(cmp.Compare(left[0].top, g.numbers[c.row]), cmp.Compare(left[0].left, c.column))
				if order > 0 {
					break
				}
				if order == 0 {
					if left[0].first = new(c); c.kind.hasText() && !c.shared {
						left[0].text = bytes.Clone(g.text(&c))
					}
				}
				left = left[1:]
			}
		}
		return len(left) > 0
	})
	return slices.DeleteFunc(merges, func(m merge) bool { return m.first == nil }), err
}

func (o *openSheet) mergedRanges(ctx context.Context, first int) (merges []merge, err error) {
	p, err := o.start(1)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	for arena := new(rows.Arena); err == nil; arena.Reset() {
		if err = context.Cause(ctx); err == nil {
			_, err = p.next(arena, blockSize)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = p.enter("mergeCells", "mergeCell")
	}
	if err != nil {
		return nil, err
	}
	err = p.each("mergeCell", func(s *xmlscan.Scanner) error {
		from, to, _ := strings.Cut(string(xmlscan.Find(s.Body, "ref")), ":")
		left, top, fromErr := excelize.CellNameToCoordinates(from)
		right, bottom, toErr := excelize.CellNameToCoordinates(cmp.Or(to, from))
		if top >= first {
			merges = append(merges, merge{top: int32(top), bottom: int32(bottom), left: int16(left - 1), right: int16(right - 1)})
		}
		if len(merges) > maxMerges {
			return fmt.Errorf("FillMerged takes at most %d merged ranges", maxMerges)
		}
		return cmp.Or(fromErr, toErr)
	})
	return merges, err
}

// fill gives the empty cells of each range, within the table, the value of its first.
func (g *grid) fill(merges []merge, l *layout) {
	own, most := len(g.cells), len(g.numbers)*len(l.Columns) // only ranges that overlap could add more
	for _, m := range merges {
		if len(g.numbers) == 0 || m.top > g.numbers[len(g.numbers)-1] {
			break
		} else if m.bottom < g.numbers[0] {
			continue
		}
		c := *m.first
		if c.kind.hasText() && !c.shared {
			c.bits = g.texts.add(m.text)
		}
		row, _ := slices.BinarySearch(g.numbers, m.top)
		for c.row = int32(row); int(c.row) < len(g.numbers) && g.numbers[c.row] <= m.bottom && len(g.cells)-own < most; c.row++ {
			for c.column = m.left; c.column <= m.right && int(c.column) < l.Left+len(l.Columns); c.column++ {
				g.cells = append(g.cells, c)
			}
		}
	}
	if len(g.cells) > own {
		order := func(a, b cell) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) }
		slices.SortStableFunc(g.cells, order)
		g.cells = slices.CompactFunc(g.cells, func(a, b cell) bool { return order(a, b) == 0 })
	}
}
