// Package flowtest tests flows.
//
// [Equal] and [Golden] compare a flow's rows with a [Table] written in the test or kept in a file.
// [Isolate] runs a production flow with its sources and targets in memory. [Crash] kills a flow at
// every checkpoint, and checks that it resumes to the same result.
//
// The packages extractortest and loadertest check adapters.
package flowtest

import (
	"testing"

	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// An Option loosens a comparison.
type Option func(*settings)

type settings struct {
	unordered bool
	margin    float64
}

func settingsOf(options []Option) (s settings) {
	for _, option := range options {
		option(&s)
	}
	return s
}

// Unordered ignores the order of rows. A row that is wanted twice must still come twice.
func Unordered() Option { return func(s *settings) { s.unordered = true } }

// Approx lets floats differ by up to margin, also inside lists, maps and structs.
func Approx(margin float64) Option { return func(s *settings) { s.margin = margin } }

// Equal runs f and fails the test unless it gives the table want; see [Table] and [Diff].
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
	if diff := Diff(want, fetch(t, f), options...); diff != "" {
		t.Errorf("the rows differ (-want +got):\n%s", diff)
	}
}

func fetch(t testing.TB, f flow.Flow) rows.Rows {
	t.Helper()
	got, err := f.Fetch(t.Context())
	if err != nil {
		t.Fatalf("the flow failed: %v", err)
	}
	return got
}
