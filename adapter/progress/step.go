package progress

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/human"
)

// A line shows one step or partition.
type line struct {
	label   string
	done    float64 // negative if unknown
	details []string
	tally   string // of its partitions, if it has several
	parts   []line // the first of them that run
}

// A step is an activity on the board.
type step struct {
	activity *batch.Activity
	parent   *step
	label    string
	started  time.Time
	samples  []sample // oldest first; only the board's goroutine has them

	// The board's lock guards these.
	running         int // steps within it
	shown, hadSteps bool
}

type sample struct {
	at   time.Time
	rows int64
	done float64 // negative if unknown
}

const (
	// window is how far back the rate and the time left look, so that earlier runs have no part in them.
	window          = 30 * time.Second
	shownPartitions = 8
)

func newStep(a *batch.Activity, parent *step) *step {
	label := strings.Join(a.Path, "/")
	if a.About != "" {
		label = a.About
	}
	return &step{activity: a, parent: parent, label: human.Line(label), started: time.Now()}
}

func rowsOf(c batch.Counts) int64 { return cmp.Or(c.Read, c.Written) }

func shareOf(p batch.Progress) float64 {
	if !p.Known {
		return -1
	}
	return p.Done
}

func (s *step) line(ctx context.Context) line {
	p, _ := s.activity.Progress(ctx) // without the repository, it gives what this process knows
	now := sample{time.Now(), rowsOf(p.Counts), shareOf(p)}
	own := line{label: cmp.Or(human.Line(p.Phase), s.label), done: now.done}
	if now.rows > 0 {
		own.details = append(own.details, human.Count(now.rows)+" rows")
	}
	own.details = append(own.details, s.pace(now)...)
	if len(p.Partitions) < 2 {
		return own
	}
	count := map[batch.Status]int{}
	for _, part := range p.Partitions {
		if count[part.Status]++; part.Status == batch.Started && len(own.parts) < shownPartitions {
			rows := human.Count(rowsOf(part.Counts)) + " rows"
			own.parts = append(own.parts, line{label: "  " + human.Line(part.Name), done: shareOf(part), details: []string{rows}})
		}
	}
	own.tally = fmt.Sprintf("%d/%d partitions done", count[batch.Completed], len(p.Partitions))
	if failed := count[batch.Failed]; failed > 0 {
		own.tally += fmt.Sprintf(", %d failed", failed)
	}
	return own
}

// pace takes a sample, and gives the rate and the time left, or else the time spent.
func (s *step) pace(now sample) (details []string) {
	for len(s.samples) > 1 && now.at.Sub(s.samples[1].at) >= window {
		s.samples = s.samples[1:]
	}
	if n := len(s.samples); n > 0 && (s.samples[0].done < 0) != (now.done < 0) {
		s.samples = nil
	}
	s.samples = append(s.samples, now)
	then := s.samples[0]
	span := now.at.Sub(then.at).Seconds()
	if span > 0 && now.rows > then.rows {
		details = append(details, rate(float64(now.rows-then.rows)/span))
	}
	if now.done > then.done {
		left := time.Duration(min(span*(1-now.done)/(now.done-then.done), 1e9) * float64(time.Second))
		return append(details, left.Round(time.Second).String()+" left")
	}
	return append(details, "for "+now.at.Sub(s.started).Round(time.Second).String())
}

func rate(perSecond float64) string {
	switch {
	case perSecond >= 999_500:
		return fmt.Sprintf("%.3gM/s", perSecond/1e6)
	case perSecond >= 999.5:
		return fmt.Sprintf("%.3gk/s", perSecond/1e3)
	}
	return fmt.Sprintf("%.3g/s", perSecond)
}

func (s *step) summary(r batch.Report) string {
	text := fmt.Sprintf("%s: %s after %s", s.label, strings.ToLower(string(r.Status)), human.Duration(time.Since(s.started)))
	if rows := rowsOf(r.Total); rows > 0 {
		text += ", " + human.Count(rows) + " rows"
	}
	return text
}
