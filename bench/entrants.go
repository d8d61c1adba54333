package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/job"
)

// An entrant is a program that does a job in a process of its own and prints a [job.Timing].
type entrant struct {
	name    string
	command func(context.Context, *arena, job.Job) (*exec.Cmd, error)
}

// runner runs a task of the Go program in runner/.
func runner(name, task string) entrant { return goEntrant(name, "bench/runner", task) }

// searchPeer runs a task of the Go program in searchpeers/.
func searchPeer(name, task string) entrant { return goEntrant(name, "bench/searchpeers", task) }

func goEntrant(name, folder, task string) entrant {
	return entrant{name, func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		program, err := a.build(ctx, folder)
		if err != nil {
			return nil, err
		}
		return withJob(exec.CommandContext(ctx, program), j, task)
	}}
}

// build returns the program in a folder of this module, which it builds on first use.
func (a *arena) build(ctx context.Context, folder string) (string, error) {
	program := filepath.Join(a.scratch, path.Base(folder))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/rowmill/rowmill/"+folder)); err != nil {
		return "", fmt.Errorf("build %s: %w", folder, err)
	}
	return program, nil
}

// untimed has an entrant do a job that readies or checks a contest.
func (a *arena) untimed(ctx context.Context, e entrant, j job.Job) error {
	cmd, err := e.command(ctx, a, j)
	if err == nil {
		_, err = output(cmd)
	}
	return err
}

// onOneCore runs a Go program with one core.
func onOneCore(e entrant) entrant {
	return entrant{e.name + " on one core", func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		cmd, err := e.command(ctx, a, j)
		if err == nil {
			cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1")
		}
		return cmd, err
	}}
}

//go:embed polars_tasks.py
var polarsTasks string

//go:embed polars_functions.py
var polarsFunctions string

// polars runs a task of polars_tasks.py.
func polars(task string) entrant {
	return entrant{"Polars", func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		return withJob(exec.CommandContext(ctx, a.python, "-I", "-c", polarsFunctions+polarsTasks), j, task)
	}}
}

// duckDB writes the result of a query.
func duckDB(q query) entrant {
	return entrant{"DuckDB", func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		return a.sql(ctx, ".timer on\n"+copySQL(q(j), j)), nil
	}}
}

func withJob(cmd *exec.Cmd, j job.Job, task string) (*exec.Cmd, error) {
	j.Task = task
	text, err := json.Marshal(j)
	cmd.Stdin = bytes.NewReader(text)
	return cmd, err
}
