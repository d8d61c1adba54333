package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/job"
)

const commandPackage = "github.com/rowmill/rowmill/cmd/rowmill"

// commandWorkload converts a file as someone at a terminal would, who also waits for the program to start.
func commandWorkload(name, shape string) workload {
	return workload{
		name: name, from: csv, to: ndjson, shape: shape, output: unchanged, wholeProcess: true,
		entrants: []entrant{
			{"rowmill convert", convertCommand},
			duckDB(func(j job.Job) string { return "SELECT * FROM " + scanSQL(j) }),
			polars("copy"),
		},
	}
}

// convertCommand builds the command on first use.
func convertCommand(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) {
	program := filepath.Join(a.scratch, "rowmill")
	if _, err := os.Stat(program); err != nil {
		if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", program, commandPackage)); err != nil {
			return nil, fmt.Errorf("build the command: %w", err)
		}
	}
	return exec.CommandContext(ctx, program, "convert", j.Input, j.Output), nil
}
