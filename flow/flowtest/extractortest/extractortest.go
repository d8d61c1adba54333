// Package extractortest checks that an extractor keeps the promises of package extractor.
package extractortest

import (
	"cmp"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/rows"
)

// A Put makes a place hold these rows and no others, and returns an extractor of them.
// There may be no rows, and their schema is closed.
type Put func(rows.Rows) extractor.Extractor

// A Suite describes an extractor to the checks.
type Suite struct {
	// New makes an empty place, such as a file or a table, for one check.
	New func(t *testing.T) Put
	// Row makes row i of the sample, for a source that cannot hold the usual columns: id (an int64, i),
	// name (a string or null) and amount (a float64 or null). Rows must differ, and row 0 has no null.
	Row func(i int) rows.Row
	// Records is the size of the sample, by default 40. Choose it, or the extractor's page size,
	// so that a scan has several pieces.
	Records int
	// Unordered means that the source has no order of its own.
	Unordered bool
	// Once means that an extractor can be opened only once, as that of a stream.
	Once bool
	// Live means that a resumed source reads what is there by then, where others must refuse changed data.
	Live bool
}

var checks = []struct {
	name string
	run  func(*check)
}{
	{"Empty", (*check).empty},
	{"Values", (*check).values},
	{"EarlyExit", (*check).earlyExit},
	{"Cancel", (*check).cancel},
	{"Columns", (*check).columns},
	{"Limit", (*check).limit},
	{"Where", (*check).where},
	{"Split", (*check).split},
	{"Resume", (*check).resume},
	{"Changed", (*check).changed},
}

// Run runs each check as a subtest, and skips those of abilities that the source lacks.
// A null and a missing key count as equal. Every check looks for leaked goroutines,
// so the test must not be parallel.
func (s Suite) Run(t *testing.T) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { suite.Report(t, s.check(t, c.run)) })
	}
}

func (s Suite) check(t *testing.T, run func(*check)) error {
	s.Records = cmp.Or(s.Records, 40)
	c := &check{Case: &suite.Case{T: t, Row: s.Row, Unordered: s.Unordered}, suite: s, put: s.New(t)}
	return c.Run(func() {
		c.hold(c.Sample(0, s.Records))
		run(c)
	})
}
