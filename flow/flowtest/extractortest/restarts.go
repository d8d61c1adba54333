package extractortest

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

func (c *check) parts(source extractor.Source, n int) [][]byte {
	splitter, ok := source.(extractor.Splitter)
	if !ok {
		return nil
	}
	parts, err := splitter.Split(c.T.Context(), n)
	if c.Must("Split", err); len(parts) > n {
		c.Failf("Split gave %d parts, and was asked for %d", len(parts), n)
	}
	return parts
}

func (c *check) state(source extractor.Source) []byte {
	resumable, ok := source.(extractor.Resumable)
	if !ok {
		return nil
	}
	state, err := resumable.State()
	c.Must("State", err)
	return state
}

// joining opens the source a second time while it is open, as another process would.
// Where none could, it uses the source itself.
func (c *check) joining(source extractor.Source, use func(extractor.Source)) {
	saved := c.state(source)
	if sharer, ok := source.(extractor.Sharer); ok {
		var err error
		saved, err = sharer.Share()
		c.Must("Share", err)
	}
	if saved == nil {
		use(source)
		return
	}
	joined, err := c.tryOpen(saved)
	c.Must("Open from a saved state", err)
	defer func() { c.Must("leaving", c.leave(joined)) }()
	use(joined)
}

func (c *check) leave(source extractor.Source) error {
	if snapshot, ok := source.(extractor.Snapshot); ok {
		return snapshot.Leave(c.T.Context())
	}
	return source.Close(c.T.Context())
}

func (c *check) split() {
	split := false
	for _, n := range []int{2, 3, 7, 50} {
		c.with(nil, func(source extractor.Source) {
			parts := c.parts(source, n)
			if parts == nil {
				return
			}
			split = true
			c.joining(source, func(joined extractor.Source) {
				var got []rows.Row
				for i, part := range parts {
					got = append(got, c.scan([]extractor.Source{source, joined}[i%2], extractor.Scan{Part: part})...)
				}
				c.Same(fmt.Sprintf("in the %d parts of Split(%d)", len(parts), n), c.want, got)
			})
		})
	}
	if !split {
		c.Skip("the source cannot be split")
	}
}

// A checkpoint is what the engine saves to go on after the first done rows of a scan.
type checkpoint struct {
	from       []byte
	skip, done int
}

// everyRecord is the most records for which a restart is tried after each. Of more, it is tried
// after the first and the last of each piece.
const everyRecord = 100

func (c *check) resume() {
	var state []byte
	var parts [][]byte
	var wholes [][]rows.Row
	var checkpoints [][]checkpoint
	c.leaving(func(source extractor.Source) {
		state, parts = c.state(source), append([][]byte{nil}, c.parts(source, 2)...)
		for _, part := range parts {
			whole, list := c.checkpoints(source, part)
			wholes, checkpoints = append(wholes, whole), append(checkpoints, list)
		}
	})
	c.with(state, func(source extractor.Source) {
		for i, part := range parts {
			for _, at := range checkpoints[i] {
				rest := c.scan(source, extractor.Scan{Part: part, From: at.from})
				got := slices.Concat(wholes[i][:at.done], rest[min(at.skip, len(rest)):])
				c.Same(fmt.Sprintf("after a restart at row %d of part %q", at.done, part), wholes[i], got)
			}
		}
	})
}

// leaving uses a resumable source as a run does that is restarted later.
func (c *check) leaving(use func(extractor.Source)) {
	source, err := c.tryOpen(nil)
	c.Must("Open", err)
	defer func() { c.Must("leaving", c.leave(source)) }()
	if c.survey(source); c.state(source) == nil {
		c.Skip("the source cannot be resumed")
	}
	use(source)
}

func (c *check) checkpoints(source extractor.Source, part []byte) (whole []rows.Row, list []checkpoint) {
	c.Must("scanning", c.each(c.T.Context(), source, extractor.Scan{Part: part}, func(p piece) {
		start := len(whole)
		for _, chunk := range p.decoded.Chunks {
			for i := range chunk.Len() {
				whole = append(whole, p.rows[len(whole)-start])
				if taken := len(whole) - start; len(c.want) <= everyRecord || taken == 1 || taken == len(p.rows) {
					if from, skip := extractor.Resume(p.Piece, chunk.Record(i)+1); from != nil {
						list = append(list, checkpoint{slices.Clone(from), skip, len(whole)})
					}
				}
			}
		}
	}))
	return whole, list
}

// changed lets a source refuse, say that it has expired, or give the rows that it had.
func (c *check) changed() {
	if c.suite.Live {
		c.Skip("the source is live")
	}
	var state []byte
	c.leaving(func(source extractor.Source) { state = c.state(source) })
	before := c.want
	c.hold(c.Sample(1, len(before)+2))
	source, err := c.tryOpen(state)
	if err != nil {
		return
	}
	defer func() { c.Must("Close", source.Close(c.T.Context())) }()
	if snapshot, ok := source.(extractor.Snapshot); ok && snapshot.Expired() != nil {
		return
	}
	c.Same("when a source that has changed is opened from its state", before, c.scan(source, extractor.Scan{}))
}
