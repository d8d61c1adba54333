package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

// repositoryTable is a table that every job repository has.
const repositoryTable = "rowmill_instances"

func repositoryFlag(set *pflag.FlagSet, address *string) {
	set.StringVarP(address, "repository", "r", "",
		"the job repository: a SQLite `file` or a postgres:// URL (default $ROWMILL_REPOSITORY, or rowmill/jobs.db in your cache folder)")
}

// openRepository leaves a place that has no repository as it is, unless told to create one.
func openRepository(ctx context.Context, s *session, address string, create bool) (batch.Repository, error) {
	address, err := repositoryAddress(address, create)
	if err != nil {
		return nil, err
	}
	var repo *sqlrepo.Repository
	switch {
	case isPostgres(address):
		repo, err = openPostgresRepository(ctx, s, address, create)
	case strings.Contains(address, "://"):
		err = usagef("the repository must be the path of a SQLite file, or a postgres:// URL")
	default:
		repo, err = openSQLiteRepository(ctx, address, create)
	}
	if err != nil {
		return nil, err
	}
	s.onEnd(repo.Close)
	return repo, nil
}

func repositoryAddress(given string, create bool) (string, error) {
	if address := cmp.Or(given, os.Getenv(repositoryVariable)); address != "" {
		return address, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; give --repository", err)
	}
	folder := filepath.Join(cache, "rowmill")
	if create {
		err = os.MkdirAll(folder, 0o700)
	}
	return filepath.Join(folder, "jobs.db"), err
}

const repositoryVariable = "ROWMILL_REPOSITORY"

func openPostgresRepository(ctx context.Context, s *session, address string, create bool) (*sqlrepo.Repository, error) {
	db, err := openDatabase(ctx, s, address)
	if err != nil {
		return nil, err
	}
	if found, err := db.has(ctx, repositoryTable); err != nil || !found && !create {
		return nil, noRepository(db.name, err)
	}
	return postgres.OpenRepository(ctx, db.pool)
}

func openSQLiteRepository(ctx context.Context, path string, create bool) (*sqlrepo.Repository, error) {
	if !create {
		var look session // closed before the repository opens
		file, err := openSQLite(&look, path, "rw")
		if err != nil {
			return nil, err
		}
		found, err := file.has(ctx, repositoryTable)
		if err = errors.Join(err, look.close()); err != nil || !found {
			return nil, noRepository(path, err)
		}
	}
	return sqlite.OpenRepository(ctx, path)
}

func noRepository(name string, cause error) error {
	if cause != nil {
		return fmt.Errorf("job repository %s: %w", name, cause)
	}
	return fmt.Errorf("there is no job repository at %s", name)
}
