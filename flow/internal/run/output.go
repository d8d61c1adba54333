package run

import (
	"context"
	"slices"
	"time"

	"github.com/rowmill/rowmill/rows"
)

// maxHeld is the bytes that a station may emit for one piece before they go on ahead of the rest.
const maxHeld = 2 << 20

// An output takes what one station makes of the parts of a piece. It is a [transformer.Output].
type output struct {
	*pipeline
	ctx     context.Context //nolint:containedctx // lives for one call of a stage
	station int
	work    *work
	flush   func() error
	held    int
	since   time.Time  // when the station last took up the work
	scratch rows.Arena // for what is sent ahead
	aborted error      // the loop's own error, from flush

	// For the part in hand:
	in      rows.Rows
	part    *part
	filled  bool
	ending  ending
	failed  map[int]bool
	fatalAt int // the first input row that fails the run, or in.Len()
	emitted int64
}

func (o *output) begin(pt *part) {
	o.in, o.part, o.ending = pt.rows, pt, pt.ending
	o.filled, o.failed, o.fatalAt, o.emitted = false, nil, o.in.Len(), 0
	pt.passages[o.station].in, pt.rows, pt.ending = o.in, rows.Rows{}, ending{}
}

// end passes on the last fragment of the part, and reports whether later parts are needed.
func (o *output) end() bool {
	o.part.ending = o.ending
	o.work.parts = append(o.work.parts, o.part)
	if op := o.stations[o.station].op; op != nil && op.Positional {
		o.progress[o.station].add(Tally{In: int64(o.in.Len()), Out: o.emitted, Skipped: int64(len(o.failed))})
	}
	return !o.ending.final()
}

func (o *output) Emit(chunk rows.Rows) error {
	if o.fatalAt < o.in.Len() {
		chunk = chunk.Slice(0, before(chunk, o.in.Record(o.fatalAt)))
	}
	if chunk.Len() == 0 {
		return nil
	}
	if o.filled {
		o.held += o.part.rows.Size()
		o.work.parts, o.part = append(o.work.parts, o.part), o.newPart()
		if o.held > maxHeld {
			if o.held, o.aborted = 0, o.sendAhead(); o.aborted != nil {
				return o.aborted
			}
		}
	}
	o.part.rows, o.part.passages[o.station].out, o.filled = chunk, chunk, true
	o.emitted += int64(chunk.Len())
	return nil
}

// sendAhead commits the fragments so far. The piece's own scratch must outlast that commit,
// since it holds what earlier stations have encoded of the parts still to come.
func (o *output) sendAhead() error {
	memory := &o.work.memory
	own := memory.Scratch
	o.clocks.since(o.stations[o.station].ID, o.since)
	defer func() { memory.Scratch, o.since = own, time.Now() }()
	memory.Scratch = &o.scratch
	return o.flush()
}

func (o *output) Fail(row int, err error) bool {
	if row >= o.fatalAt || o.failed[row] {
		return row < o.fatalAt
	}
	located := rows.Locate(err, o.in.Place(row))
	if !o.skippable(located) {
		o.fatalAt, o.ending = row, ending{err: o.stations[o.station].Blame(located), failed: true, cutoff: o.in.Record(row)}
		return false
	}
	if o.failed == nil {
		o.failed = map[int]bool{}
	}
	o.failed[row] = true
	o.part.rejects = append(o.part.rejects, reject{o.station, o.in.Record(row), located})
	return true
}

func (o *output) Retry(err error, again func() error) error {
	return o.run.Retry.Again(o.ctx, err, again)
}

func (o *output) Seen() (in, out int64) {
	t := o.progress[o.station]
	return t.In - t.Skipped, t.Out
}

func (o *output) Stop(n int) {
	if n > o.fatalAt || slices.ContainsFunc(o.stations[1:o.station], station.writes) {
		return
	}
	o.fatalAt, o.ending = o.in.Len(), ending{stopped: true, cutoff: o.in.Record(0)}
	if n > 0 {
		o.ending.cutoff = o.in.Record(n-1) + 1
	}
}
