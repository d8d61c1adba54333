// Package flowtest compares a flow's result with a table written in the test.
package flowtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// An Option loosens a comparison.
type Option func(*settings)

type settings struct {
	unordered bool
	margin    float64
}

// Unordered ignores the order of rows.
func Unordered() Option { return func(s *settings) { s.unordered = true } }

// Approx lets the floats of a column differ by up to margin.
func Approx(margin float64) Option { return func(s *settings) { s.margin = margin } }

// Equal runs f and fails the test unless it gives the table want; see [Table].
func Equal(t testing.TB, f flow.Flow, want string, options ...Option) {
	t.Helper()
	EqualRows(t, f, Table(t, want), options...)
}

// EqualStructs is like [Equal], with a struct for each row.
func EqualStructs[T any](t testing.TB, f flow.Flow, want []T, options ...Option) {
	t.Helper()
	chunk, err := rows.FromStructs(want)
	if err != nil {
		t.Fatal(err)
	}
	EqualRows(t, f, chunk, options...)
}

// EqualRows is like [Equal], with rows.
func EqualRows(t testing.TB, f flow.Flow, want rows.Rows, options ...Option) {
	t.Helper()
	got, err := f.Fetch(t.Context())
	if err != nil {
		t.Fatalf("the flow failed: %v", err)
	}
	if diff := Diff(want, got, options...); diff != "" {
		t.Errorf("the rows differ (-want +got):\n%s", diff)
	}
}

// Diff returns a go-cmp diff for each row that differs, or "". It ignores the order of a row's keys.
func Diff(want, got rows.Rows, options ...Option) string {
	var s settings
	for _, option := range options {
		option(&s)
	}
	sides := [2][]cells{allCells(want), allCells(got)}
	same := cmp.Comparer(s.same)
	if s.unordered {
		sides[0] = slices.DeleteFunc(sides[0], func(row cells) bool {
			i := slices.IndexFunc(sides[1], func(other cells) bool { return cmp.Equal(row, other, same) })
			if i >= 0 {
				sides[1] = slices.Delete(sides[1], i, i+1)
			}
			return i >= 0
		})
	}
	var out strings.Builder
	for i := range max(len(sides[0]), len(sides[1])) {
		var pair [2]cells
		for side, list := range sides {
			if i < len(list) {
				pair[side] = list[i]
			}
		}
		if diff := cmp.Diff(pair[0], pair[1], same); diff != "" && s.unordered {
			fmt.Fprintf(&out, "unmatched:\n%s", diff)
		} else if diff != "" {
			fmt.Fprintf(&out, "row %d:\n%s", i, diff)
		}
	}
	return out.String()
}

// Options lets go-cmp compare and show a [rows.Row], [rows.Rows] or [entry.Entry] inside other values.
func Options() cmp.Options {
	return cmp.Options{
		cmp.Transformer("Rows", allCells), cmp.Transformer("Row", cellsOf), cmp.Comparer(settings{}.same),
	}
}

type (
	cells map[string]cell
	cell  struct{ value entry.Value }
)

func (c cell) String() string { return fmt.Sprintf("%v(%v)", c.value.Kind(), c.value) }

func (s settings) same(a, b cell) bool {
	v, w := a.value, b.value
	return v.Equal(w) || v.Kind() == w.Kind() && v.Kind().IsFloat() && math.Abs(v.Float()-w.Float()) <= s.margin
}

func cellsOf(row rows.Row) cells {
	out := cells{}
	for _, e := range row.Entries() {
		out[e.Name] = cell{e.Value}
	}
	return out
}

func allCells(chunk rows.Rows) (list []cells) {
	for row := range chunk.All() {
		list = append(list, cellsOf(row))
	}
	return list
}
