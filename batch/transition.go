package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/errs"
)

// A Transition says where a job goes after a step. See [Job.On].
type Transition struct {
	action action
	target string
}

type action int

const (
	goNext action = iota
	goTo
	endJob
	failJob
	stopJob
)

// Next goes on to the step that follows in the job's list.
func Next() Transition { return Transition{action: goNext} }

// GoTo goes on to the named step, and from there down the list. A step reached twice runs twice.
func GoTo(step string) Transition { return Transition{goTo, step} }

// End completes the job.
func End() Transition { return Transition{action: endJob} }

// Fail fails the job.
func Fail() Transition { return Transition{action: failJob} }

// StopAndRestart stops the job, and makes its restart begin at the named step.
func StopAndRestart(step string) Transition { return Transition{stopJob, step} }

type route struct {
	from, pattern string
	matcher       *regexp.Regexp
	Transition
}

// On takes the transition when the step ends with an exit code that matches the pattern, in which
// * stands for any text and ? for one character. The most specific pattern wins. Once a step has a
// transition, a code that matches none fails the job.
//
// A failed step that is routed to another becomes [Abandoned], and a restart does not run it.
// A stop, a cancellation and a failure of the repository are never routed.
func (j Job) On(step, pattern string, to Transition) Job {
	expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	j.routes = append(slices.Clip(j.routes), route{step, pattern, regexp.MustCompile("(?s)^" + expr + "$"), to})
	slices.SortFunc(j.routes, func(a, b route) int {
		return cmp.Or(slices.Compare(vagueness(a.pattern), vagueness(b.pattern)), cmp.Compare(a.pattern, b.pattern))
	})
	return j
}

// vagueness orders patterns: exact ones first, then by how many characters they spell out.
func vagueness(pattern string) []int {
	stars, marks := strings.Count(pattern, "*"), strings.Count(pattern, "?")
	return []int{min(stars+marks, 1), stars + marks - len(pattern), stars, -marks}
}

// Decider returns a step whose only work is to choose an exit code for the job's transitions.
// It decides anew in every execution.
func Decider(name string, decide func(ctx context.Context, e *StepExecution) (string, error)) Step {
	return Configure(NewStep(name, func(ctx context.Context, e *StepExecution) error {
		code, err := decide(ctx, e)
		if err == nil {
			e.SetExitCode(code)
		}
		return err
	})).AllowStartIfComplete()
}

func (j Job) check() error {
	if j.name == "" {
		return errors.New("a job needs a name")
	}
	if err := checkNames(j.steps); err != nil {
		return err
	}
	for i, r := range j.routes {
		_, err := findStep(j.steps, r.from)
		if err == nil && (r.action == goTo || r.action == stopJob) {
			_, err = findStep(j.steps, r.target)
		}
		if slices.ContainsFunc(j.routes[:i], func(o route) bool { return o.from == r.from && o.pattern == r.pattern }) {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return fmt.Errorf("the transition from %q on %q: %w", r.from, r.pattern, err)
		}
	}
	return nil
}

const (
	resumeKey   = "batch.resume" // the step at which a restart begins
	stalePrefix = "batch.stale." // for each step, its last start before the job looped back
)

// walk runs the job's steps as children of e.
func (j Job) walk(ctx context.Context, e *StepExecution) error {
	i := 0
	if e.Context.Has(resumeKey) {
		if i = indexOfStep(j.steps, e.Context.String(resumeKey)); i < 0 {
			return fmt.Errorf("the job is to resume at step %q, which it no longer has", e.Context.String(resumeKey))
		}
	}
	for i < len(j.steps) {
		name := j.steps[i].Name()
		n := e.session.child(e.node, name)
		if e.Context.Has(stalePrefix+name) && e.Context.Int(stalePrefix+name) == int64(e.session.last(n).Start) {
			e.session.markReached(n)
		}
		var err error
		if i, err = j.follow(ctx, e, i, e.runChild(ctx, n, j.steps[i])); err != nil {
			return err
		}
	}
	return nil
}

// follow returns the index of the step that comes after the given one, which returned failure.
func (j Job) follow(ctx context.Context, e *StepExecution, from int, failure error) (int, error) {
	name := j.steps[from].Name()
	if !slices.ContainsFunc(j.routes, func(r route) bool { return r.from == name }) {
		return from + 1, failure
	}
	if failure != nil && (ctx.Err() != nil || concernsRun(failure)) {
		return 0, failure
	}
	n := e.session.child(e.node, name)
	code := e.session.last(n).ExitCode
	i := slices.IndexFunc(j.routes, func(r route) bool { return r.from == name && r.matcher.MatchString(code) })
	if i < 0 {
		return 0, errs.Also(failure, fmt.Errorf("step %q ended with %q, which no transition matches", name, code))
	}
	to, next := j.routes[i].Transition, from+1
	switch to.action {
	case endJob:
		return len(j.steps), nil
	case failJob:
		return 0, cmp.Or(failure, fmt.Errorf("step %q ended with %q, which fails the job", name, code))
	case goTo, stopJob:
		next = indexOfStep(j.steps, to.target)
	case goNext:
	}
	if failure != nil {
		if err := e.session.amend(ctx, n, func(r *Record) { r.Status = Abandoned }); err != nil {
			return 0, engineError{errs.Also(failure, err)}
		}
	}
	if next == len(j.steps) {
		return next, nil
	}
	return next, j.bookmark(ctx, e, j.steps[next].Name(), to.action == stopJob)
}

// bookmark saves where a restart begins, if following the transitions again would not lead there.
func (j Job) bookmark(ctx context.Context, e *StepExecution, next string, stop bool) error {
	loops := e.session.wasReached(e.session.child(e.node, next))
	if !loops && !stop {
		return nil
	}
	if loops {
		for _, step := range j.steps {
			if last := e.session.last(e.session.child(e.node, step.Name())); last.Start > 0 {
				e.Context.SetInt(stalePrefix+step.Name(), int64(last.Start))
			}
		}
		e.session.forgetReached(e.node)
	}
	e.Context.SetString(resumeKey, next)
	if err := e.save(ctx, Counts{}); err != nil || !stop {
		return err
	}
	return fmt.Errorf("before step %q: %w", next, ErrStopped)
}
