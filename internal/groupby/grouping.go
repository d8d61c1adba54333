// Package groupby holds the barriers that work on rows with equal keys: group by, pivot, distinct and unique.
//
// A table numbers the groups as they first appear, and keeps each one's first row, that row's
// ordinal, and its aggregates' states. Together these are a partial group. A table that is full,
// or that must be saved, deals its partial groups into buckets by hash, and in the end each bucket
// goes through a table of its own. Tables and buckets are always in order of ordinal, so each
// gives a sorted run of results, and merging the runs restores the order of first appearance.
package groupby

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/aggregate"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// ordinalColumn holds a row's place in the input: its partition, and below that its number there.
const (
	ordinalColumn = barrier.Hidden + "ordinal"
	rowBits       = 40
)

// A grouping says what a group is, and what is kept of it.
type grouping struct {
	names  []string // of the key's columns
	fields []keys.Field
	// wholeRow means that the key is whatever columns a row has.
	wholeRow bool
	// others, if set, are columns of the first row that are kept beside the key.
	others     *rows.ColumnSet
	aggregates []aggregate.Bound
}

func bindKey(in rows.Schema, names []string) (g grouping, err error) {
	names = in.ResolveAll(names)
	g.names = names
	for k, name := range names {
		t, err := in.Type(name)
		if err != nil {
			return g, err
		} else if slices.Contains(names[:k], name) {
			return g, fmt.Errorf("the column %q is named twice", name)
		}
		g.fields = append(g.fields, keys.Field{Type: t})
	}
	return g, nil
}

// bindRowKey is like bindKey, and takes no names to mean all columns.
func bindRowKey(in rows.Schema, names []string) (grouping, error) {
	switch {
	case len(names) > 0:
		return bindKey(in, names)
	case in.IsOpen():
		return grouping{wholeRow: true}, nil
	}
	return bindKey(in, in.Names())
}

// needs is the input of an operation that passes rows on as they are.
func (g *grouping) needs() []barrier.Input {
	if g.wholeRow {
		return []barrier.Input{{}}
	}
	return []barrier.Input{{Reads: g.names, Passes: barrier.PassWanted}}
}

func (g *grouping) holds() bool {
	return slices.ContainsFunc(g.aggregates, func(a aggregate.Bound) bool { return a.Holds })
}

func (g *grouping) keyColumns(chunk rows.Rows) []rows.Column {
	columns := make([]rows.Column, len(g.names))
	for k, name := range g.names {
		columns[k] = chunk.ColumnOrNull(name)
	}
	return columns
}

// kept returns what is kept of a row that starts a group.
func (g *grouping) kept(a *rows.Arena, chunk rows.Rows) rows.Rows {
	switch {
	case g.wholeRow:
		return chunk.In(a)
	case g.others != nil:
		return chunk.In(a).Keep(g.others.Has)
	}
	return rows.New(a, chunk.Len(), g.names, g.keyColumns(chunk))
}

func (g *grouping) encode(a *rows.Arena, chunk rows.Rows) rows.Column {
	if !g.wholeRow {
		return keys.Identify(a, chunk.Len(), g.fields, g.keyColumns(chunk))
	}
	names := slices.Sorted(slices.Values(chunk.Schema().Names()))
	columns, encoded := make([]rows.Column, len(names)), make([]rows.Column, len(names))
	for k, name := range names {
		columns[k] = chunk.ColumnOrNull(name)
		encoded[k] = keys.Encode(a, chunk.Len(), []keys.Field{{Type: entry.AnyType}}, columns[k:k+1])
	}
	out := kernel.NewText(a, chunk.Len(), 2*chunk.Size())
	for i := range chunk.Len() {
		for k, name := range names {
			if !columns[k].IsNull(i) {
				out.Data = append(append(binary.AppendUvarint(out.Data, uint64(len(name))), name...), encoded[k].Bytes(i)...)
			}
		}
		out.End()
	}
	return out.Column(entry.BytesType)
}

// describe shows the key of a row, for an error.
func (g *grouping) describe(chunk rows.Rows, row int) string {
	names := g.names
	if g.wholeRow {
		names = barrier.Visible(chunk).Schema().Names()
	}
	var parts []string
	for _, name := range names {
		if v := new(chunk.ColumnOrNull(name)).Value(row); !v.IsNull() {
			parts = append(parts, fmt.Sprintf("%s = %.100q", name, v))
		} else if !g.wholeRow {
			parts = append(parts, name+" is null")
		}
	}
	return strings.Join(parts, ", ")
}

// inGroup names the group of a row as the place of err.
func (g *grouping) inGroup(chunk rows.Rows, row int, err error) error {
	if len(g.names) == 0 {
		return err
	}
	return fmt.Errorf("the group where %s: %w", g.describe(chunk, row), err)
}
