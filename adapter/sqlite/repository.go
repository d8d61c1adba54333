// Package sqlite keeps jobs' state in one local file, with no server and no cgo.
//
// Give the repository to flow.Job, flow.NewCursor or a batch.Job's Run. Any number of processes on
// one machine may share the file. To read and load SQLite tables, use package sqldb.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

// OpenRepository opens the job repository in a file, which it creates if need be. Any number of
// processes on one machine may share it; a network file system will not do. Each commit is synced
// to disk. A damaged file is a [sqlrepo.ErrDamaged], and is left as it is.
//
// Beside the file lie SQLite's "-wal" and "-shm" files, and a "-locks" folder that shows which
// owners are alive, and that a file which is now empty once held jobs.
func OpenRepository(ctx context.Context, path string) (*sqlrepo.Repository, error) {
	repo, err := openRepository(ctx, path)
	if code := resultCode(err); code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
		err = fmt.Errorf("%w: %w", sqlrepo.ErrDamaged, err)
	}
	if err != nil {
		return nil, fmt.Errorf("job repository %s: %w", path, err)
	}
	return repo, nil
}

func openRepository(ctx context.Context, path string) (repo *sqlrepo.Repository, err error) {
	if path, err = realPath(path); err != nil {
		return nil, err
	}
	// Processes that create the file together can get SQLITE_BUSY without the usual wait.
	busy := batch.Retry(20).Backoff(10*time.Millisecond, time.Second).If(func(err error) bool {
		return resultCode(err) == codes.SQLITE_BUSY
	})
	err = busy.Do(ctx, func() error {
		// READONLY means that a crash left a journal, which only a writer can roll back.
		if err := checkFile(ctx, path); err != nil && resultCode(err) != codes.SQLITE_READONLY {
			return err
		}
		db, err := open(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
		if err != nil {
			return err
		}
		repo, err = sqlrepo.Open(ctx, db, sqlrepo.Dialect{
			Serial: "INTEGER PRIMARY KEY", Text: "TEXT", Bytes: "BLOB",
			Now:       "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
			OneWriter: true,
			Flush:     "PRAGMA wal_checkpoint(PASSIVE)",
			Explain:   explainBusy,
			Locks:     locksOf(path),
		})
		return err
	})
	return repo, err
}

// realPath creates the file if it is missing, and returns the name that every process will agree on.
func realPath(path string) (string, error) {
	if path == "" || path == ":memory:" {
		return "", errors.New("a repository needs a file: use batch.InMemory for none")
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		// Whoever deleted the file meant to start anew.
		if err := os.Remove(locksOf(path).path(usedMark)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	// An existing file is not opened, since closing it would drop this process's SQLite locks.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func open(path, options string) (*sql.DB, error) {
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(60000)&" + options,
	}
	return sql.Open("sqlite", name.String())
}

func explainBusy(err error) error {
	if resultCode(err) != codes.SQLITE_BUSY {
		return err
	}
	return fmt.Errorf("a process is paused or slow inside a transaction on the job repository, "+
		"and SQLite has one writer at a time: resume or end that process, and run again: %w", err)
}

var errEmptied = fmt.Errorf("%w: it held jobs and is now empty: restore it, or delete it to forget which have run", sqlrepo.ErrDamaged)

// checkFile looks for damage and for a newer format, without writing.
func checkFile(ctx context.Context, path string) (err error) {
	used := locksOf(path).wasUsed()
	// SQLite would delete the log of an empty file.
	if info, err := os.Stat(path); used && err == nil && info.Size() == 0 {
		return errEmptied
	}
	db, err := open(path, "mode=ro")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	var tables int
	var problem sql.NullString
	err = db.QueryRowContext(ctx, `SELECT COUNT(*), MAX(NULLIF(c.integrity_check, 'ok'))
		FROM sqlite_schema AS s, pragma_integrity_check(s.name) AS c
		WHERE s.type = 'table' AND s.name IN ('rowmill_schema', 'rowmill_instances', 'rowmill_records')`).Scan(&tables, &problem)
	switch {
	case err == nil && tables == 0 && used:
		return errEmptied
	case err != nil || tables == 0:
		return err
	case problem.Valid:
		return fmt.Errorf("%w: %s", sqlrepo.ErrDamaged, problem.String)
	}
	if err := sqlrepo.CheckVersion(ctx, db); errors.Is(err, batch.ErrNewerFormat) {
		return err
	} else if err != nil || tables != 3 {
		return errors.Join(fmt.Errorf("%w: a table or its version is missing", sqlrepo.ErrDamaged), err)
	}
	return nil
}

// resultCode returns SQLite's primary result code for err, or 0.
func resultCode(err error) int {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
