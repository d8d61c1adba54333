package flowtest

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/internal/seam"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

var rewire = seam.Rewire.(func(flow.Flow, []flow.Option, seam.Ends) (flow.Flow, []flow.Option, error))

// A Sandbox runs a flow without opening its sources or preparing its targets. Every target, those of
// branches and of rejects too, writes to memory, and every source must be swapped or kept.
// The job's repository and the cursor are in memory as well, and partitions run in this process.
// A target's own options, such as its key or id, are neither applied nor checked: a test sees the rows
// that it would be given.
//
// Sources and targets go by the names that [flow.Flow.Explain] shows, such as CSV(data/orders.csv).
// Any part of a name will do if no other name has it. A name that fits nothing fails the test.
// Sources that differ under one name have " #1", " #2" and so on after it, in the order of the calls.
type Sandbox struct {
	t       testing.TB
	flow    flow.Flow
	options []flow.Option
	swaps   []swap
	cursors batch.Repository
}

type swap struct {
	name string
	with extractor.Extractor // or nil, to keep the source
}

// Isolate puts a flow, with the options that it is run with, in a sandbox.
func Isolate(t testing.TB, f flow.Flow, options ...flow.Option) Sandbox {
	return Sandbox{t: t, flow: f, options: slices.Clone(options), cursors: batch.InMemory()}
}

// Source swaps the named source for a [Table], in place of any earlier swap.
func (s Sandbox) Source(name, table string) Sandbox {
	s.t.Helper()
	return s.SourceFrom(name, Extractor(s.t, table))
}

// SourceFrom is like [Sandbox.Source] for any extractor, such as one of structs or of a file in testdata.
func (s Sandbox) SourceFrom(name string, with extractor.Extractor) Sandbox {
	s.swaps = append(slices.Clip(s.swaps), swap{name, with})
	return s
}

// Keep lets the flow read the named source itself.
func (s Sandbox) Keep(name string) Sandbox { return s.SourceFrom(name, nil) }

// A Result is what a run in a sandbox did.
type Result struct {
	flow.Report
	t       testing.TB
	targets []*standIn
}

// Run runs the flow, and ends the test if that fails. Each run starts with empty targets,
// and an incremental flow goes on from the sandbox's last run.
func (s Sandbox) Run() Result {
	s.t.Helper()
	result, err := s.Try()
	if err != nil {
		s.t.Fatalf("the flow failed: %v", err)
	}
	return result
}

// Try is like [Sandbox.Run], and returns the flow's error.
func (s Sandbox) Try() (Result, error) {
	s.t.Helper()
	trial, targets := s.trial()
	report, err := trial.Flow.Run(s.t.Context(), trial.Options...)
	return Result{report, s.t, targets}, err
}

// Crash is [Crash] for the flow in the sandbox, and compares all its targets. It shows that the
// flow's own calls are safe to repeat, and nothing about the real targets. A cursor starts from nothing.
func (s Sandbox) Crash(options ...Option) {
	s.t.Helper()
	Crash(s.t, func() Trial {
		trial, targets := s.trial()
		for _, target := range targets {
			trial.Results = append(trial.Results, flow.Extract(loaded{target}))
		}
		return trial
	}, options...)
}

// loaded reads what a stand-in holds by the time it is opened.
type loaded struct{ *standIn }

func (l loaded) Open(ctx context.Context, _ []byte) (extractor.Source, error) {
	return extractor.Chunks(l.published).Open(ctx, nil)
}

func (s Sandbox) trial() (Trial, []*standIn) {
	s.t.Helper()
	sources, err := s.sources()
	if err != nil {
		s.t.Fatal(err)
	}
	var targets []*standIn
	f, options, err := rewire(s.flow, s.options, seam.Ends{
		Source: func(extractor.Extractor) (next extractor.Extractor) {
			next, sources = sources[0], sources[1:]
			return next
		},
		Target: func(target loader.Loader) loader.Loader {
			targets = append(targets, &standIn{replaced: target})
			return targets[len(targets)-1]
		},
		Cursors: s.cursors,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	return Trial{Flow: f, Options: append(options, flow.SpillTo(storage.Local(), s.t.TempDir()))}, targets
}

// sources returns what takes the place of each source, in the order in which rewire visits them.
func (s Sandbox) sources() ([]extractor.Extractor, error) {
	var sources []extractor.Extractor
	_, _, err := rewire(s.flow, s.options, seam.Ends{
		Source: func(source extractor.Extractor) extractor.Extractor {
			sources = append(sources, source)
			return source
		},
		Target: func(target loader.Loader) loader.Loader { return target },
	})
	if err != nil {
		return nil, err
	}
	names, swaps := sourceNames(sources), map[string]extractor.Extractor{}
	for _, swap := range s.swaps {
		name, err := find("source", swap.name, names)
		if err != nil {
			return nil, err
		}
		swaps[name] = swap.with
	}
	for i, name := range names {
		with, ok := swaps[name]
		if !ok {
			return nil, fmt.Errorf("the flow would read the real %s; swap it with Source, or allow that with Keep", name)
		}
		sources[i] = cmp.Or(with, sources[i])
	}
	return sources, nil
}

// sourceNames numbers the sources that differ and yet print alike, as two queries of one index do.
func sourceNames(sources []extractor.Extractor) []string {
	alike, numbers := map[string][]extractor.Extractor{}, make([]int, len(sources))
	for i, source := range sources {
		name := source.String()
		numbers[i] = 1 + slices.IndexFunc(alike[name], func(other extractor.Extractor) bool { return reflect.DeepEqual(source, other) })
		if numbers[i] == 0 {
			alike[name] = append(alike[name], source)
			numbers[i] = len(alike[name])
		}
	}
	names := make([]string, len(sources))
	for i, source := range sources {
		if names[i] = source.String(); len(alike[names[i]]) > 1 {
			names[i] += fmt.Sprintf(" #%d", numbers[i])
		}
	}
	return names
}

// find returns the one full name that is part or holds it.
func find(what, part string, names []string) (string, error) {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(name, part) })
	switch {
	case slices.Contains(names, part):
		return part, nil
	case len(fitting) == 0:
		return "", fmt.Errorf("no %s is called %q; the flow has: %s", what, part, strings.Join(names, "; "))
	case len(fitting) > 1:
		return "", fmt.Errorf("%q fits more than one %s: %s", part, what, strings.Join(fitting, "; "))
	}
	return fitting[0], nil
}

// Loaded returns a flow of the rows that the named target got, for [Equal] and its like.
// It has none if the run failed. The rows of several loads into one target come in the order of the calls.
func (r Result) Loaded(name string) flow.Flow {
	r.t.Helper()
	names := make([]string, len(r.targets))
	for i, target := range r.targets {
		names[i] = target.String()
	}
	name, err := find("target", name, names)
	if err != nil {
		r.t.Fatal(err)
	}
	var chunks []rows.Rows
	for _, target := range r.targets {
		if target.String() == name {
			chunks = append(chunks, target.published)
		}
	}
	return flow.Extract(extractor.Chunks(chunks...))
}
