package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"os/exec"

	"github.com/rowmill/rowmill/bench/job"
)

// An entrant is a program that does a job in a process of its own and prints a [job.Timing].
type entrant struct {
	name    string
	command func(context.Context, *arena, job.Job) (*exec.Cmd, error)
}

// runner runs a task of the Go program in runner/.
func runner(name, task string) entrant {
	return entrant{name, func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
		return withJob(exec.CommandContext(ctx, a.runner), j, task)
	}}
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
