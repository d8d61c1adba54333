package htmlreport

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// A timeline sets the executions side by side, and leaves out the time between them.
type timeline struct {
	Periods  []period
	Root     row
	Failures []failure

	last batch.Execution
}

// A box is a stretch of the timeline, in percent.
type box struct{ Left, Width float64 }

// A period is one execution.
type period struct {
	box
	Number   int
	from, to time.Time
}

// A row is a job, a step or a partition.
type row struct {
	Name    string
	Depth   int
	Status  batch.Status
	Counts  batch.Counts
	Elapsed time.Duration // of the starts whose ends are known
	Bars    []bar
	// Rows are the children. Of many, only a few of note are, and All has them all.
	Rows, All []row
}

// A bar is one start.
type bar struct {
	box
	Status  batch.Status
	Start   int
	Started time.Time
	Elapsed time.Duration
}

// A failure is an error's text, and the starts that ended with it.
type failure struct {
	Text   string
	Places []place
	More   int
}

type place struct {
	Path      string
	Execution int
}

// crashed is how a start shows whose end was never saved.
const crashed batch.Status = "CRASHED"

const (
	manyRows    = 24
	notableRows = 8
	shownPlaces = 5
)

func newTimeline(starts batch.StepHistory, last batch.Execution, now time.Time) timeline {
	t := timeline{last: last}
	for _, r := range starts.Records {
		t.Periods = append(t.Periods, period{Number: r.Execution, from: r.Started, to: r.Started})
	}
	if t.stretch(starts); t.running() {
		t.periodOf(last.Number).to = now
	}
	t.layOut()
	starts.Name = last.Name
	t.Root = t.row(starts, last.Name, 0)
	return t
}

func (t *timeline) running() bool {
	return t.last.Status == batch.Started || t.last.Status == batch.Stopping
}

func (t *timeline) periodOf(execution int) *period {
	i := slices.IndexFunc(t.Periods, func(p period) bool { return p.Number == execution })
	return &t.Periods[max(i, 0)]
}

// stretch ends each period at the last moment that is known of it.
func (t *timeline) stretch(step batch.StepHistory) {
	for _, r := range step.Records {
		p := t.periodOf(r.Execution)
		p.to = slices.MaxFunc([]time.Time{p.to, r.Started, endOf(r)}, time.Time.Compare)
	}
	for _, child := range step.Steps {
		t.stretch(child)
	}
}

// endOf returns when a start's work ended, if that is known. A job may be abandoned days after it.
func endOf(r batch.Record) time.Time {
	if r.Path == "" && r.Status == batch.Abandoned {
		return time.Time{}
	}
	return r.Ended
}

// layOut shares the width among the periods: a quarter evenly, so that a short one shows, and the rest by time.
func (t *timeline) layOut() {
	var total, left float64
	for _, p := range t.Periods {
		total += p.length()
	}
	for i, p := range t.Periods {
		width := 25/float64(len(t.Periods)) + 75*p.length()/total
		t.Periods[i].box, left = box{left, width}, left+width
	}
}

// Elapsed returns the time that the period stands for.
func (p period) Elapsed() time.Duration { return p.to.Sub(p.from) }

func (p period) length() float64 { return float64(max(p.Elapsed(), 1)) }

// at places a moment. Another machine's clock may put it outside the period.
func (p period) at(moment time.Time) float64 {
	const used = 0.98 // the rest parts it from the next
	return p.Left + used*p.Width*min(max(float64(moment.Sub(p.from))/p.length(), 0), 1)
}

func (t *timeline) row(step batch.StepHistory, path string, depth int) row {
	own := row{Name: step.Name, Depth: depth, Counts: step.Total}
	for _, child := range step.Steps {
		own.Rows = append(own.Rows, t.row(child, path+" / "+child.Name, depth+1))
	}
	for i, r := range step.Records {
		own.Status = r.Status
		if r.Status == batch.Started && (!t.running() || r.Execution < t.last.Number || i < len(step.Records)-1) {
			own.Status = crashed
		}
		if r.Status == batch.Failed && !failedWithin(step, r) {
			t.fail(r.Failure, place{path, r.Execution})
		}
		if !r.Started.IsZero() && r.Status != batch.Planned {
			b := t.bar(r, own.Status)
			own.Bars, own.Elapsed = append(own.Bars, b), own.Elapsed+b.Elapsed
		}
	}
	if len(own.Rows) > manyRows {
		own.All, own.Rows = own.Rows, notable(own.Rows)
	}
	return own
}

func (t *timeline) bar(r batch.Record, status batch.Status) bar {
	p, end := t.periodOf(r.Execution), endOf(r)
	b := bar{Status: status, Start: r.Start, Started: r.Started}
	if end.IsZero() {
		end = p.to
	} else {
		b.Elapsed = end.Sub(r.Started)
	}
	b.box = box{p.at(r.Started), max(p.at(end)-p.at(r.Started), 0)}
	return b
}

// failedWithin reports whether a start's failure only passes on that of a child.
func failedWithin(step batch.StepHistory, r batch.Record) bool {
	return slices.ContainsFunc(step.Steps, func(child batch.StepHistory) bool {
		return slices.ContainsFunc(child.Records, func(c batch.Record) bool {
			return c.Status == batch.Failed && c.Execution == r.Execution && strings.Contains(r.Failure, c.Failure)
		})
	})
}

func (t *timeline) fail(text string, at place) {
	i := slices.IndexFunc(t.Failures, func(f failure) bool { return f.Text == text })
	switch {
	case i < 0:
		t.Failures = append(t.Failures, failure{Text: text, Places: []place{at}})
	case len(t.Failures[i].Places) < shownPlaces:
		t.Failures[i].Places = append(t.Failures[i].Places, at)
	default:
		t.Failures[i].More++
	}
}

// notable returns a few rows: those that began and have not completed, then the restarted, then the slowest.
func notable(rows []row) []row {
	trouble := func(r row) int {
		if r.Status != batch.Completed && r.Status != batch.Planned {
			return math.MaxInt
		}
		return len(r.Bars)
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(trouble(b), trouble(a)), cmp.Compare(b.Elapsed, a.Elapsed))
	})[:notableRows]
}

// Statuses counts a row's many children by status.
func (r row) Statuses() map[batch.Status]int64 {
	counts := map[batch.Status]int64{}
	for _, child := range r.All {
		counts[child.Status]++
	}
	return counts
}
