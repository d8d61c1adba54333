package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/batch"
)

// A session is a connection that no longer counts against its pool. If it did, the readers and
// writers of one flow could wait for each other's connections for ever.
type session struct{ *pgx.Conn }

func connect(ctx context.Context, pool *pgxpool.Pool) (session, error) {
	if pool == nil {
		return session{}, errors.New("the pool is nil")
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return session{}, err
	}
	return session{conn.Hijack()}, nil
}

// close ends the session, if there is one, and with it any transaction.
func (s session) close() {
	if s.Conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = s.Close(ctx) // the socket is closed either way
	<-s.PgConn().CleanupDone()
}

// run runs statements that have no parameters.
func (s session) run(ctx context.Context, statements ...string) error {
	return s.PgConn().Exec(ctx, strings.Join(statements, ";\n")).Close()
}

// settings make the text of a value exact, and mean the same to any server. They also let a
// transaction wait for the rest of its flow.
const settings = `SET LOCAL client_encoding = 'UTF8'; SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres';
	SET LOCAL extra_float_digits = 3; SET LOCAL array_nulls = on; SET LOCAL idle_in_transaction_session_timeout = 0`

const beginWriting = "BEGIN ISOLATION LEVEL READ COMMITTED; " + settings

// commit ends the transaction. If the answer is lost, it asks the server what became of it.
func (s session) commit(ctx context.Context, pool *pgxpool.Pool) error {
	var id string
	if err := s.QueryRow(ctx, "SELECT pg_current_xact_id()::text").Scan(&id); err != nil {
		return err
	}
	failure := s.run(ctx, "COMMIT")
	if failure == nil || !s.IsClosed() {
		return failure
	}
	var status string
	err := batch.Retry(12).Backoff(20*time.Millisecond, 5*time.Second).If(func(error) bool { return true }).Do(ctx, func() error {
		err := pool.QueryRow(ctx, "SELECT pg_xact_status($1::text::xid8)", id).Scan(&status)
		if err == nil && status == "in progress" {
			return errors.New("it is still in progress")
		}
		return err
	})
	switch {
	case err != nil:
		return fmt.Errorf("%w; whether transaction %s committed is not known: %w", failure, id, err)
	case status != "committed":
		return failure
	}
	return nil
}

// A tableName is a table's name, after its schema's if that was given.
type tableName pgx.Identifier

func parseTableName(name string) (tableName, error) {
	parts := strings.SplitN(name, ".", 2)
	for _, part := range parts {
		if err := checkName(part); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (n tableName) String() string { return pgx.Identifier(n).Sanitize() }

// beside names another table in the same schema.
func (n tableName) beside(table string) tableName { return append(n[:len(n)-1:len(n)-1], table) }

const longestName = 63

// checkName refuses a name that the server or the driver would change in silence.
func checkName(name string) error {
	if name == "" || len(name) > longestName || strings.Contains(name, "\x00") {
		return fmt.Errorf("%q cannot be a name in PostgreSQL, which takes 1 to %d bytes and no NUL", name, longestName)
	}
	return nil
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func literal(text string) string { return "E'" + literalEscapes.Replace(text) + "'" }

var literalEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

// each returns what f makes of each item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// commas lists what f makes of each item.
func commas[T any](items []T, f func(T) string) string { return strings.Join(each(items, f), ", ") }
