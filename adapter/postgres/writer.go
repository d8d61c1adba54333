package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowmill/rowmill/internal/sqlstate"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

type writer struct {
	*target
	own     session
	earlier []stage // what counts of this partition's earlier writers
	stage   stage
	stream  *stream // or nil
	trial   *writer // or nil
	begun   bool    // a transaction is open
}

// Open implements [loader.Target].
func (t *target) Open(ctx context.Context, partition int, from loader.Position) (_ loader.Writer, err error) {
	if t.direct {
		return t.openDirect(ctx)
	}
	w := &writer{target: t}
	if from != nil {
		if w.earlier, err = stagesFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	if w.own, err = connect(ctx, t.pool); err != nil {
		return nil, err
	}
	if err = w.openStaged(ctx); err == nil && t.hasTrial() {
		w.trial, err = t.openTrial(ctx, partition, w.earlier)
	}
	if err != nil {
		w.own.close()
		return nil, err
	}
	return w, nil
}

func (t *target) openDirect(ctx context.Context) (*writer, error) {
	w := &writer{target: t, own: t.session, begun: true, stage: stage{Table: "pg_temp.rowmill_stage"}}
	var statements []string
	if !w.straight {
		statements = append(statements, "CREATE TEMPORARY TABLE "+w.stage.Table+" (n bigint) ON COMMIT DROP")
	}
	switch {
	case !w.setup.Skipping:
	case w.mode != replacing:
		statements = append(statements, checkConstraints)
	case len(w.table.deferrable) > 0: // other tables' keys must wait for the deleted rows to come back
		statements = append(statements, "SET CONSTRAINTS "+strings.Join(w.table.deferrable, ", ")+" IMMEDIATE")
	}
	return w, w.own.run(ctx, statements...)
}

func (w *writer) openStaged(ctx context.Context) error {
	w.stage.Table = w.table.name.beside(w.stagePrefix() + strings.ToLower(rand.Text()[:12])).String()
	create := "CREATE UNLOGGED TABLE "
	if w.setup.Durable {
		create = "CREATE TABLE "
	}
	return w.own.run(ctx, beginWriting, create+w.stage.Table+" (n bigint)", w.comment(w.stage.Table), "COMMIT")
}

const checkConstraints = "SET CONSTRAINTS ALL IMMEDIATE"

// Encode implements [loader.Writer].
func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	encoded, err := w.encode(chunk, scratch, fail)
	if err != nil {
		return nil, err
	}
	write := w.write
	if w.trial != nil {
		write = w.writeTried
	}
	return func(ctx context.Context, receipt loader.Receipt) error { return write(ctx, encoded, receipt) }, nil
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
		w.begun, statements = true, append(statements, beginWriting)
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
	if err := w.own.undoChunk(ctx); err != nil {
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

func (s session) undoChunk(ctx context.Context) error {
	return s.run(ctx, "ROLLBACK TO chunk", "RELEASE chunk")
}

// afterCopy returns the statements for the rows that were just staged, from a number on.
func (w *writer) afterCopy(first int64) []string {
	if w.straight || !w.direct {
		return []string{"RELEASE chunk"}
	}
	// Outside the savepoint, TRUNCATE frees the space at once.
	return append(w.changeOf(w.table, []stage{w.stage}, first, w.stage.Next).apply(), "RELEASE chunk", "TRUNCATE "+w.stage.Table)
}

// code returns the server's code for an error, or "".
func code(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

func concernsRow(err error) bool { return sqlstate.ConcernsRow(code(err)) }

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
	if w.trial != nil {
		w.trial.own.close()
	}
	if !w.direct {
		w.own.close()
	}
	return nil
}
