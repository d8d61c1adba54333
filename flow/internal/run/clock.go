package run

import (
	"sync/atomic"
	"time"
)

// Clocks time the stages, by ID, once for each chunk. The rejects' clock follows the last stage's.
type clocks []atomic.Int64

// since adds the time from start until now to a stage's clock.
func (c clocks) since(id int, start time.Time) { c[id].Add(int64(time.Since(start))) }

// moveTo adds the clocks' times to the tallies, and sets them back to zero.
func (c clocks) moveTo(tallies []Tally) {
	for id := range tallies {
		tallies[id].Time += time.Duration(c[id].Swap(0))
	}
}

// charge adds to a stage the time from start until now, which it spent outside any partition.
func (r *run) charge(id int, start time.Time) {
	if id < len(r.state.Tallies) { // the rejects have no tally
		r.state.Tallies[id].Time += time.Since(start)
	}
}
