package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
)

// removeLeftovers deletes what an abandoned instance staged on this machine, and in a PostgreSQL
// database if pool is not nil. It names the rest.
func removeLeftovers(ctx context.Context, e batch.Execution, pool *pgxpool.Pool) (err error) {
	for _, leftover := range e.Leftovers {
		if isStagedHere(leftover.Folder) {
			err = errors.Join(err, os.RemoveAll(leftover.Folder))
		} else if dropped, dropErr := dropStages(ctx, pool, leftover.TablePrefix); !dropped {
			err = errors.Join(err, dropErr)
			say("still staged: %s", leftover)
		}
	}
	return err
}

// dropStages drops the stages whose names start with prefix, and reports whether the database had any.
func dropStages(ctx context.Context, pool *pgxpool.Pool, prefix string) (dropped bool, _ error) {
	if prefix == "" || pool == nil {
		return false, nil
	}
	stages, err := postgres.Stages(ctx, pool)
	for _, stage := range stages {
		if strings.Contains(stage.Name(), "."+prefix) {
			dropped, err = true, errors.Join(err, stage.Drop(ctx, pool))
		}
	}
	return dropped && err == nil, err
}

// isStagedHere reports whether folder is one in which a flow stages files, on this machine.
func isStagedHere(folder string) bool {
	if !filepath.IsAbs(folder) || !strings.HasPrefix(filepath.Base(folder), ".rowmill-job-") {
		return false
	}
	info, err := os.Lstat(folder)
	return err == nil && info.IsDir()
}
