// Package loadertest checks that a loader keeps the promises of package loader, and those of its traits.
package loadertest

import (
	"crypto/rand"
	"testing"

	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A Read returns the rows that others can see in a target now.
// Where the target does not exist, it returns no rows, or an error that is [io/fs.ErrNotExist].
type Read func() (rows.Rows, error)

// A Suite describes a loader to the checks.
type Suite struct {
	// New returns a loader of a target that is empty or missing, for one check.
	New func(t *testing.T) (loader.Loader, Read)
	// Row makes row i of the sample, for a target that cannot hold the usual columns: id (an int64, i),
	// name (a string or null) and amount (a float64 or null). Rows must differ, and row 0 has no null.
	Row func(i int) rows.Row
	// Unordered means that the target does not keep the order of rows.
	Unordered bool
	// Volatile means that what is staged is lost with the process, so that no later run can publish it.
	Volatile bool
	// Overwrites means that a staged loader cannot drop what followed its checkpoint, and counts on
	// the restart to write the same rows over it. It must be Idempotent.
	Overwrites bool
}

var checks = []struct {
	name string
	run  func(*check)
}{
	{"Empty", (*check).empty},
	{"Values", (*check).values},
	{"Uncommitted", (*check).uncommitted},
	{"Partitions", (*check).partitions},
	{"Borrows", (*check).borrows},
	{"Staged", (*check).staged},
	{"FailedRun", (*check).failedRun},
	{"EarlyExit", (*check).earlyExit},
	{"Cancel", (*check).cancel},
	{"RepeatedPublish", (*check).repeatedPublish},
	{"Resume", (*check).resume},
	{"AtOnce", (*check).atOnce},
	{"StaleWriter", (*check).staleWriter},
	{"StartOver", (*check).startOver},
}

// Run runs each check as a subtest, and skips those of promises that the loader does not make.
// A null and a missing key count as equal. Every check looks for leaked goroutines,
// so the test must not be parallel.
func (s Suite) Run(t *testing.T) {
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) { suite.Report(t, s.check(t, c.run)) })
	}
}

func (s Suite) check(t *testing.T, run func(*check)) error {
	c := &check{Case: &suite.Case{T: t, Row: s.Row, Unordered: s.Unordered}, volatile: s.Volatile, overwrites: s.Overwrites}
	c.loader, c.read = s.New(t)
	c.traits = c.loader.Traits()
	return c.Run(func() {
		defer c.closeAll()
		c.setup = loader.Setup{Schema: c.Sample(0, 0).Schema(), Run: rand.Text(), Generation: 1, Partitions: 1, Workers: 2}
		run(c)
	})
}
