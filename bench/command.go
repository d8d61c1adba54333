package main

import (
	"context"
	"os/exec"

	"github.com/rowmill/rowmill/bench/job"
)

// commandWorkload converts a file as someone at a terminal would, who also waits for the program to start.
func commandWorkload(name, shape string) workload {
	return workload{
		name: name, from: csv, to: ndjson, shape: shape, output: unchanged, wholeProcess: true,
		entrants: []entrant{
			{"rowmill convert", convertCommand},
			duckDB(selectAllSQL),
			polars("copy"),
		},
	}
}

func convertCommand(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
	program, err := a.build(ctx, "cmd/rowmill")
	return exec.CommandContext(ctx, program, "convert", j.Input, j.Output), err
}
