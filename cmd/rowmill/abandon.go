package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
)

// removeLeftovers deletes what an abandoned instance staged on this machine, and in a PostgreSQL
// database if pool is not nil. It names the rest.
func removeLeftovers(ctx context.Context, e batch.Execution, pool *pgxpool.Pool) (err error) {
	for _, leftover := range e.Leftovers {
		if folder, ok := stagedFolder(leftover); ok {
			err = errors.Join(err, os.RemoveAll(folder))
		} else if dropped, dropErr := dropStages(ctx, pool, leftover); !dropped {
			err = errors.Join(err, dropErr)
			say("still staged: %s", leftover)
		}
	}
	return err
}

// stagePattern ends the text of a PostgreSQL load's leftover. It holds a digest of the run's random ID.
var stagePattern = regexp.MustCompile(`: the tables (\w+_[0-9a-f]{24}_)\*$`)

// dropStages drops the tables that a leftover names, and reports whether the database had any.
func dropStages(ctx context.Context, pool *pgxpool.Pool, leftover string) (dropped bool, _ error) {
	match := stagePattern.FindStringSubmatch(leftover)
	if match == nil || pool == nil {
		return false, nil
	}
	stages, err := postgres.Stages(ctx, pool)
	for _, stage := range stages {
		if strings.Contains(stage.Name(), "."+match[1]) {
			dropped, err = true, errors.Join(err, stage.Drop(ctx, pool))
		}
	}
	return dropped && err == nil, err
}

// stagedFolder returns the local folder that ends a leftover's text. Its name holds the run's random ID.
func stagedFolder(leftover string) (string, bool) {
	parts := strings.Split(leftover, ": ")
	folder := parts[len(parts)-1]
	if !filepath.IsAbs(folder) || !strings.HasPrefix(filepath.Base(folder), ".rowmill-job-") {
		return "", false
	}
	info, err := os.Lstat(folder)
	return folder, err == nil && info.IsDir()
}
