package main

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/rowmill/rowmill/adapter/sqldb"
)

// A sqliteFile is what a sqlite:// address names.
type sqliteFile struct {
	db          *sql.DB
	path, table string
}

// openSQLite creates no file: that happens on first use, unless the mode is "ro".
func openSQLite(s *session, path, mode string) (sqliteFile, error) {
	if path == "" {
		return sqliteFile{}, usagef("the address must be sqlite://PATH#TABLE")
	}
	if _, err := os.Stat(path); err != nil && mode == "ro" {
		return sqliteFile{}, err
	}
	path = localName(path)
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/"), RawQuery: "_pragma=busy_timeout(60000)&mode=" + mode}
	db, err := sql.Open("sqlite", name.String())
	if err == nil {
		s.onEnd(db.Close)
	}
	return sqliteFile{db: db, path: path}, err
}

func openSQLiteTable(s *session, address, mode string) (sqliteFile, error) {
	path, table, _ := strings.Cut(strings.TrimPrefix(address, "sqlite://"), "#")
	file, err := openSQLite(s, path, mode)
	file.table = table
	return file, err
}

func (f sqliteFile) end() end { return end{"a SQLite table", "sqlite://" + f.path + "#" + f.table} }

func (f sqliteFile) has(ctx context.Context, table string) (exists bool, err error) {
	if _, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	const query = "SELECT count(*) > 0 FROM sqlite_schema WHERE ? COLLATE NOCASE IN (name, 'main.' || name)"
	err = f.db.QueryRowContext(ctx, query, table).Scan(&exists)
	return exists, err
}

func sqliteSource(_ context.Context, s *session, f *flags, address string) (source, error) {
	file, err := openSQLiteTable(s, address, "ro")
	if err != nil {
		return source{}, err
	}
	query, err := queryOrTable(f, file.table)
	if query != "" {
		return source{end: file.end(), database: file.path, extractor: sqldb.Query(file.db, query)}, err
	}
	return source{end: file.end(), database: file.path, extractor: sqldb.Read(file.db, file.table)}, err
}

func sqliteTarget(_ context.Context, s *session, f *flags, address string) (target, error) {
	file, err := openSQLiteTable(s, address, "rwc")
	if err != nil {
		return target{}, err
	}
	return tableLoad(f, file.end(), file.table, sqldb.Write(file.db, file.table), file.has)
}
