package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

type writer struct {
	*target
	own     session
	earlier []stage // what counts of this partition's earlier writers
	stage   stage
	stream  *stream // or nil
	begun   bool    // a transaction is open
}

// seen is a writer's copy of the table, with the rows that it has staged. Its unique indexes find
// a row that clashes with an earlier one.
const seen = "pg_temp.rowmill_seen"

// Open implements [loader.Target].
func (t *target) Open(ctx context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	w := &writer{target: t}
	if t.direct {
		w.own, w.begun, w.stage.Table = t.session, true, "pg_temp.rowmill_stage"
		return w, w.openDirect(ctx)
	}
	if from != nil {
		if w.earlier, err = stagesFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	if w.own, err = connect(ctx, t.pool); err != nil {
		return nil, err
	}
	if err := w.openStaged(ctx); err != nil {
		w.own.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) openDirect(ctx context.Context) error {
	var statements []string
	if !w.straight {
		statements = append(statements, "CREATE TABLE "+w.stage.Table+" (n bigint)")
	}
	if w.setup.Skipping {
		statements = append(statements, checkConstraints)
	}
	return w.own.run(ctx, statements...)
}

func (w *writer) openStaged(ctx context.Context) error {
	w.stage.Table = w.table.name.beside(w.stagePrefix() + strings.ToLower(rand.Text()[:12])).String()
	create := "CREATE UNLOGGED TABLE "
	if w.setup.Durable {
		create = "CREATE TABLE "
	}
	statements := []string{beginWriting, create + w.stage.Table + " (n bigint)"}
	if w.rehearses() { // each chunk is looked up by its numbers
		statements = append(statements, "CREATE INDEX ON "+w.stage.Table+" (n)")
	}
	if w.remembers() {
		statements = append(statements, "CREATE TABLE "+seen+" (LIKE "+w.table.name.String()+" INCLUDING ALL)")
		if len(w.earlier) > 0 {
			statements = append(statements, w.remember(w.earlier, 0)...)
		}
	}
	return w.own.run(ctx, append(statements, "COMMIT")...)
}

const checkConstraints = "SET CONSTRAINTS ALL IMMEDIATE"

// rehearses reports whether staged rows are tried on the table, to find those that it will refuse
// while they can still be skipped.
func (t *target) rehearses() bool { return !t.direct && t.setup.Skipping && t.table.exists }

func (t *target) remembers() bool {
	return t.rehearses() && (t.mode == appending || t.mode == replacing)
}

func (w *writer) remember(stages []stage, from int64) []string {
	c := w.changeOf(w.table, stages, from)
	c.into = seen
	return c.apply()
}

// Encode implements [loader.Writer].
func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	encoded, err := w.encode(chunk, scratch, fail)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, receipt loader.Receipt) error { return w.write(ctx, encoded, receipt) }, nil
}

// write sends tuples by the cheapest way that will do.
func (w *writer) write(ctx context.Context, t tuples, receipt loader.Receipt) error {
	if w.stream != nil && !slices.Equal(w.stream.fields, t.fields) {
		if err := w.endStream(ctx, nil); err != nil {
			return err
		}
	}
	if err := w.makeRoom(ctx, t.fields); err != nil || len(t.rows) == 0 {
		return err
	}
	if !w.streams() {
		return w.send(ctx, t, receipt)
	}
	if err := w.pour(ctx, t); err != nil {
		return err
	}
	w.accept(t, receipt)
	return nil
}

func (w *writer) accept(t tuples, receipt loader.Receipt) {
	w.stage.Rows += int64(len(t.rows))
	receipt.Written(len(t.rows))
}

// makeRoom opens a transaction, in which the stage has the fields.
func (w *writer) makeRoom(ctx context.Context, fields []field) error {
	var statements []string
	if extend := w.stage.extend(fields); extend != "" && !w.straight {
		statements = []string{extend}
		if !w.direct { // a writer that is paused must not keep the lock, which would shut its successor out
			w.begun, statements = false, append(statements, "SET LOCAL synchronous_commit = on", "COMMIT")
		}
	}
	if !w.begun {
		// A rehearsal could otherwise wait for ever, for the rows of another load of its own flow.
		w.begun, statements = true, append(statements, beginWriting, checkConstraints, "SET LOCAL lock_timeout = '1min'")
	}
	if statements == nil {
		return nil
	}
	return w.own.run(ctx, statements...)
}

// send writes the tuples. If the server refuses some, it halves them until each stands alone.
func (w *writer) send(ctx context.Context, t tuples, receipt loader.Receipt) error {
	n := len(t.rows)
	err := w.try(ctx, t)
	if err == nil {
		w.accept(t, receipt)
		return nil
	}
	if !concernsRow(err) {
		return err
	}
	if err := w.own.run(ctx, "ROLLBACK TO chunk", "RELEASE chunk"); err != nil {
		return err
	}
	if n == 1 {
		return receipt.Refused(int(t.rows[0]), w.refusal(err))
	}
	if err := w.send(ctx, t.slice(0, n/2), receipt); err != nil {
		return err
	}
	return w.send(ctx, t.slice(n/2, n), receipt)
}

// afterCopy returns the statements for the rows that were just staged, from a number on.
func (w *writer) afterCopy(first int64) (statements []string) {
	stages := []stage{w.stage}
	switch {
	case w.straight:
	case w.direct: // outside the savepoint, TRUNCATE frees the space at once
		return append(w.changeOf(w.table, stages, first).apply(), "RELEASE chunk", "TRUNCATE "+w.stage.Table)
	case w.rehearses() && w.mode != replacing:
		statements = slices.Concat([]string{"SAVEPOINT trial"}, w.changeOf(w.table, stages, first).apply(), []string{"ROLLBACK TO trial"})
	}
	if w.remembers() {
		statements = append(statements, w.remember(stages, first)...)
	}
	return append(statements, "RELEASE chunk")
}

// code returns the server's code for an error, or "".
func code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

// concernsRow reports whether a row's values caused the error: bad data, a broken constraint or
// check option, a value too large for an index, or an exception that a trigger raised.
func concernsRow(err error) bool {
	return slices.ContainsFunc([]string{"22", "23", "44", "54000", "P0001"}, func(class string) bool { return strings.HasPrefix(code(err), class) })
}

// refusal words the server's error for one row.
func (w *writer) refusal(err error) error {
	e, _ := errors.AsType[*pgconn.PgError](err)
	if strings.HasPrefix(e.TableName, stagePrefix) {
		for i, f := range w.stage.Fields {
			if e.ConstraintName == slot(i) {
				return &rows.ValueError{Column: f.Column, Err: fmt.Errorf("as %s: %w", f.Type, errRounded)}
			}
		}
	}
	return &rows.ValueError{Column: e.ColumnName, Err: detailed(err)}
}

// detailed adds the server's detail, which names the key or the row.
func detailed(err error) error {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Detail != "" {
		return fmt.Errorf("%w: %.300s", err, e.Detail)
	}
	return err
}

// Checkpoint implements [loader.Checkpointer].
func (w *writer) Checkpoint(ctx context.Context) (loader.Position, error) {
	if err := w.endStream(ctx, nil); err != nil {
		return nil, err
	}
	if w.begun && !w.direct {
		if err := w.own.run(ctx, "SET LOCAL synchronous_commit = on", "COMMIT"); err != nil {
			return nil, err
		}
		w.begun = false
	}
	return stagesFormat.Encode(append(slices.Clip(w.earlier), w.stage)), nil
}

// Finish implements [loader.Writer].
func (w *writer) Finish(ctx context.Context) (loader.Position, error) {
	if err := w.endStream(ctx, nil); err != nil {
		return nil, err
	}
	if err := w.makeRoom(ctx, w.declared()); err != nil {
		return nil, err
	}
	return w.Checkpoint(ctx)
}

// Close implements [loader.Writer].
func (w *writer) Close() error {
	if w.stream != nil {
		w.stream.cancel()
		_ = w.endStream(context.Background(), context.Canceled) // the run has failed already
	}
	if !w.direct {
		w.own.close()
	}
	return nil
}
