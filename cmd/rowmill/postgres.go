package main

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
)

func isPostgres(address string) bool {
	return strings.HasPrefix(address, "postgres://") || strings.HasPrefix(address, "postgresql://")
}

// A database is what a postgres:// URL names.
type database struct {
	end
	pool  *pgxpool.Pool
	table string // what follows the #
}

// openDatabase does not connect yet.
func openDatabase(ctx context.Context, s *session, address string) (database, error) {
	u, name, err := parseURL(address)
	if err != nil {
		return database{}, err
	}
	server, _, _ := strings.Cut(address, "#")
	pool, err := pgxpool.New(ctx, server)
	if err != nil {
		return database{}, usageError{err}
	}
	s.onEnd(func() error { pool.Close(); return nil })
	return database{end{"a PostgreSQL table", name}, pool, u.Fragment}, nil
}

func (d database) has(ctx context.Context, table string) (exists bool, err error) {
	name := pgx.Identifier(strings.SplitN(table, ".", 2)).Sanitize()
	err = d.pool.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", name).Scan(&exists)
	return exists, err
}

func postgresSource(ctx context.Context, s *session, f *flags, address string) (source, error) {
	db, err := openDatabase(ctx, s, address)
	if err != nil {
		return source{}, err
	}
	query, err := queryOrTable(f, db.table)
	if query != "" {
		return source{end: db.end, extractor: postgres.Query(db.pool, query)}, err
	}
	return source{end: db.end, extractor: postgres.Read(db.pool, db.table)}, err
}

func postgresTarget(ctx context.Context, s *session, f *flags, address string) (target, error) {
	db, err := openDatabase(ctx, s, address)
	if err != nil {
		return target{}, err
	}
	l := postgres.Write(db.pool, db.table)
	turnOn(f, "add-columns", &l, postgres.Loader.AddColumns)
	return tableLoad(f, db.end, db.table, l, db.has)
}
