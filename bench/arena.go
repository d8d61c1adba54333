package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/storage"
)

// A contest is a workload on one input.
type contest struct {
	workload workload
	shape    shape
	rows     int
}

// A result is an entrant's fastest run, with the most memory that any of its runs took.
type result struct {
	job.Timing
	peakMemory int64
	outputSize int64
}

// An arena holds the programs and the folders that contests need.
type arena struct {
	data, scratch  string
	duckDB, python string
	postgres       *testservice.Server // once a contest has needed it
	search         searchServer
	api            *httptest.Server // or nil
}

func newArena(ctx context.Context, data string) (*arena, error) {
	peers, err := testservice.InstallPeers(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(data, 0o755); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(data, "run-")
	if err != nil {
		return nil, err
	}
	return &arena{data: data, scratch: scratch, duckDB: peers.DuckDB, python: peers.Python}, nil
}

func (a *arena) close() (err error) {
	a.closeAPI()
	if a.postgres != nil {
		err = a.postgres.Stop()
	}
	return errors.Join(err, a.search.close(), os.RemoveAll(a.scratch))
}

// hold runs the entrants turn about, and fails unless all of them write the same rows.
func (a *arena) hold(ctx context.Context, c contest, repeats int) ([]result, error) {
	j, err := a.prepare(ctx, c)
	if err != nil {
		return nil, err
	}
	entrants := c.workload.entrants
	results, digests := make([]result, len(entrants)), make([]string, len(entrants))
	for round := range repeats {
		for i, e := range entrants {
			if before := c.workload.before; before != nil {
				if err := before(ctx, a, &j); err != nil {
					return nil, err
				}
			}
			r, err := a.time(ctx, e, j, c.workload.wholeProcess, results[i].peakMemory+results[i].outputSize)
			if after := c.workload.after; err == nil && round == 0 && after != nil {
				err = after(ctx, a, j)
			}
			if err == nil && round == 0 {
				results[i] = r
				digests[i], err = a.digest(ctx, j, c.workload)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			if digests[i] != digests[0] {
				return nil, fmt.Errorf("the outputs differ: %s wrote %s, and %s wrote %s", entrants[0].name, digests[0], e.name, digests[i])
			}
			results[i].merge(r)
		}
	}
	return results, nil
}

func (r *result) merge(other result) {
	if other.Wall < r.Wall {
		r.Timing = other.Timing
	}
	r.peakMemory = max(r.peakMemory, other.peakMemory)
}

func (a *arena) prepare(ctx context.Context, c contest) (j job.Job, err error) {
	w := c.workload
	j = job.Job{
		Output:  filepath.Join(a.scratch, "output", "rows."+string(w.to)),
		From:    w.from,
		To:      w.to,
		Columns: c.shape.table.Columns,
		Rows:    c.rows,
	}
	if w.from == "" {
		return j, nil
	}
	if w.withCustomers {
		other, err := a.prepare(ctx, contest{workload{from: w.from}, customers, dataset.CustomerCount})
		if j.Other = &other; err != nil {
			return j, err
		}
	}
	if j.Input, err = a.input(ctx, c); err != nil {
		return j, err
	}
	return j, warm(j.Input)
}

// time runs the entrant once, with an empty folder for its output and the memory that it needs at hand.
func (a *arena) time(ctx context.Context, e entrant, j job.Job, wholeProcess bool, needs int64) (result, error) {
	dir := filepath.Dir(j.Output)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return result{}, err
	}
	cmd, err := e.command(ctx, a, j)
	if err != nil {
		return result{}, err
	}
	if err := touchMemory(dir, needs); err != nil {
		return result{}, err
	}
	start := time.Now()
	printed, err := output(cmd)
	if err != nil {
		return result{}, err
	}
	if wholeProcess {
		printed = job.Timing{Wall: time.Since(start), User: cmd.ProcessState.UserTime(), System: cmd.ProcessState.SystemTime()}.String()
	}
	timing, err := job.ParseTiming(printed)
	r := result{Timing: timing, peakMemory: job.PeakMemory(cmd.ProcessState)}
	written, _ := storage.Local().List(ctx, j.Output) // a load into a server writes no file
	for _, file := range written {
		r.outputSize += file.Size
	}
	return r, err
}

// touchMemory uses and frees some memory, as page cache. A virtual machine may have handed its free
// pages back to its host, and the next program to touch them would pay for getting them again.
func touchMemory(dir string, size int64) error {
	file, err := os.CreateTemp(dir, "touch")
	if err != nil {
		return err
	}
	block := make([]byte, 1<<20)
	for size *= 2; size > 0 && err == nil; size -= int64(len(block)) {
		_, err = file.Write(block)
	}
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// output returns what cmd prints, or an error that holds its complaint.
func output(cmd *exec.Cmd) (string, error) {
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(printed)), err
}
