package run

import (
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
)

const unknownShare = -1

// A described step tells observers what it reads.
type described struct {
	batch.Step
	about string
}

func (d described) String() string { return d.about }

// measure returns the share of the partition's input that has been cut.
func (p *pipeline) measure() float64 {
	if measurer, ok := p.cutter.(extractor.Measurer); ok && p.observed {
		if done, total := measurer.Measure(); total > 0 {
			return float64(done) / float64(total)
		}
	}
	return unknownShare
}

// showProgress tells observers that a part has committed.
func (p *pipeline) showProgress(w *work, pt *part) {
	if !p.observed {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	head, done := p.stations[0], w.to
	if w.to >= 0 {
		done = max(w.from, 0)
		done += (w.to - done) * float64(pt.taken) / float64(max(w.records, 1))
	}
	given := float64(p.checkpoint.Tallies[head.ID].Out)
	// A barrier that neither groups nor joins gives about as many rows as it took.
	if held := p.state.Tallies[head.ID].In; done < 0 && held > 0 && !head.Bound.Aggregates && head.Sides == nil {
		done = given * float64(max(p.checkpoint.Parts, 1)) / float64(held)
	}
	if p.limit > 0 {
		done = max(done, given/float64(p.limit))
	}
	if done >= 0 {
		p.done = max(p.done, done) // a part in the midst of a record has no place of its own
		done = p.done
	}
	p.execution.SetProgress(done, sum(p.plan.Stages, p.checkpoint.Tallies, false).Sub(p.counted))
}

// String names the source, or the barrier whose results the stream reads.
func (s *stream) String() string {
	if source := s.stations[0].Extractor; source != nil {
		return source.String()
	}
	return s.stations[0].String()
}
