// Command bench times Rowmill beside DuckDB, Polars and plain Go, checks that
// all wrote the same rows, and prints a Markdown table. README.md has the method.
//
// It must stay small, and so never links Rowmill: see [job.PeakMemory].
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	rows, repeats     int
	workloads, shapes string
	data              string
	serial            bool
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var o options
	flag.IntVar(&o.rows, "rows", 5_000_000, "rows of orders; the other shapes scale with it")
	flag.IntVar(&o.repeats, "repeats", 3, "runs of each program, of which the fastest counts")
	flag.StringVar(&o.workloads, "workloads", "all", "all, or some of "+strings.Join(names(workloads), ","))
	flag.StringVar(&o.shapes, "shapes", "all", "all, or some of "+strings.Join(names(shapes), ","))
	flag.StringVar(&o.data, "data", filepath.Join(os.TempDir(), "rowmill-bench"), "folder that keeps the generated input")
	flag.BoolVar(&o.serial, "serial", false, "compare Rowmill with itself on one core, in place of the other programs")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run holds every contest, even after one has failed.
func run(ctx context.Context, o options, out io.Writer) (err error) {
	contests, err := plan(o)
	if err != nil {
		return err
	}
	a, err := newArena(ctx, o.data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()

	printHeader(out, o.repeats)
	var failures []error
	for _, c := range contests {
		results, err := a.hold(ctx, c, o.repeats)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s on %s: %w", c.workload, c.shape, err))
			continue
		}
		printResults(out, c, results)
	}
	return errors.Join(failures...)
}

func plan(o options) ([]contest, error) {
	if o.rows < minRows || o.repeats < 1 {
		return nil, fmt.Errorf("-rows must be at least %d and -repeats at least 1", minRows)
	}
	chosenWorkloads, workloadErr := choose(workloads, o.workloads)
	chosenShapes, shapeErr := choose(shapes, o.shapes)
	if err := errors.Join(workloadErr, shapeErr); err != nil {
		return nil, err
	}
	var contests []contest
	for _, w := range chosenWorkloads {
		if o.serial {
			w.entrants = []entrant{w.entrants[0], onOneCore(w.entrants[0])}
		}
		for _, s := range chosenShapes {
			if w.runsOn(s) {
				contests = append(contests, contest{workload: w, shape: s, rows: s.rows(min(o.rows, cmp.Or(w.mostRows, o.rows)))})
			}
		}
	}
	if contests == nil {
		return nil, fmt.Errorf("the workloads %s run on none of the shapes %s", o.workloads, o.shapes)
	}
	return contests, nil
}

// choose returns the members of all that a comma-separated list names.
func choose[T fmt.Stringer](all []T, list string) ([]T, error) {
	if list == "all" {
		return all, nil
	}
	var chosen []T
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(names(all), name)
		if i < 0 {
			return nil, fmt.Errorf("%q is none of %s", name, strings.Join(names(all), ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func names[T fmt.Stringer](all []T) []string {
	list := make([]string, len(all))
	for i, v := range all {
		list[i] = v.String()
	}
	return list
}
