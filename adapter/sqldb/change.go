package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// mostRows is the most rows of one statement. Nothing is gained by more.
const mostRows = 1000

const setSavepoint, undoSavepoint, releaseSavepoint = "SAVEPOINT chunk", "ROLLBACK TO SAVEPOINT chunk", "RELEASE SAVEPOINT chunk"

// A change inserts staged rows in one transaction.
type change struct {
	*target
	tx       *sql.Tx
	names    []string // of the rows' columns
	creation string   // the statement that makes the table, if that is needed
	absent   bool     // there is no table, and nothing to make one of

	into []column  // for each name
	full *sql.Stmt // inserts a whole batch
	// batch is the rows of a full statement.
	batch int
	args  []any
}

// A refuser is told of a row that the table does not take, by its number in its part. An error ends the load.
type refuser func(row int64, err *rows.ValueError) error

func (c *change) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if statement == "" {
			continue
		}
		if _, err := c.tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// begin readies the table.
func (c *change) begin(ctx context.Context) error {
	if err := c.run(ctx, c.creation); err != nil || c.absent {
		return err
	}
	if c.load.mode == replacing {
		if err := c.run(ctx, "DELETE FROM "+c.spell(c.table)); err != nil {
			return err
		}
	}
	table, err := c.describeTable(ctx, c.tx, c.table)
	if err == nil {
		c.into, err = match(table, c.names)
	}
	c.batch = max(1, min(mostRows, c.MaxParameters/max(1, len(c.names))))
	return err
}

// statement inserts n rows.
func (c *change) statement(n int) string {
	tuples := make([]string, n)
	for i := range tuples {
		tuples[i] = "(" + c.marks(i*len(c.into), len(c.into)) + ")"
	}
	in := insertion{Dialect: c.Dialect, table: c.spell(c.table), values: strings.Join(tuples, ", ")}
	for i, column := range c.into {
		if in.columns = append(in.columns, column.name); slices.Contains(c.load.keys, c.names[i]) {
			in.keys = append(in.keys, column.name)
		} else if c.load.mode == upserting {
			in.updated = append(in.updated, column.name)
		}
	}
	if in.keys == nil {
		return in.String()
	}
	return c.merge(in)
}

// apply inserts the rows of a part, but for those that a trial has refused.
func (c *change) apply(ctx context.Context, p part, refuse refuser) error {
	next := c.stage.read(c.tx, p)
	slices.Sort(p.Refused)
	for first := int64(0); ; {
		chunk, err := next(ctx)
		switch {
		case err == io.EOF && first != p.Rows: //nolint:errorlint // a wrapped EOF is a failure
			return fmt.Errorf("%d rows were staged, and %d are there now", p.Rows, first)
		case err == io.EOF: //nolint:errorlint // as above
			return nil
		case err != nil:
			return err
		}
		l := c.ready(chunk, first, p.Refused)
		l.refuse = refuse
		if err := l.send(ctx); err != nil {
			return err
		}
		first += int64(chunk.Len())
	}
}

// A lot is one chunk on its way into the table.
type lot struct {
	*change
	chunk   rows.Rows
	first   int64 // the number of its first row
	values  []rows.Column
	pending []int // its rows that are still to be judged
	faults  filescan.Faults
	refuse  refuser
}

func (c *change) ready(chunk rows.Rows, first int64, refused []int64) *lot {
	l := &lot{change: c, chunk: chunk, first: first, faults: filescan.Faults{}}
	for i, name := range c.names {
		l.values = append(l.values, c.fit(chunk, name, c.into[i], slices.Contains(c.load.keys, name), l.faults.Fail(name)))
	}
	for row := range chunk.Len() {
		if _, gone := slices.BinarySearch(refused, first+int64(row)); !gone {
			l.pending = append(l.pending, row)
		}
	}
	return l
}

// send inserts or refuses each row, in order.
func (l *lot) send(ctx context.Context) error {
	from := 0
	for i, row := range l.pending {
		if fault := l.faults[row]; fault != nil {
			if err := l.try(ctx, l.pending[from:i]); err != nil {
				return err
			}
			if err := l.reject(row, fault); err != nil {
				return err
			}
			from = i + 1
		}
	}
	return l.try(ctx, l.pending[from:])
}

// try inserts some rows. If the database refuses them, it halves them until each bad one stands alone.
func (l *lot) try(ctx context.Context, some []int) error {
	if len(some) == 0 {
		return nil
	}
	if err := l.run(ctx, setSavepoint); err != nil {
		return err
	}
	err := l.insert(ctx, some)
	if err == nil {
		return l.run(ctx, releaseSavepoint)
	} else if l.faultOf(err) != badRow {
		return err
	}
	if undone := l.run(ctx, undoSavepoint, releaseSavepoint); undone != nil {
		return errors.Join(err, undone)
	}
	if len(some) == 1 {
		return l.reject(some[0], err)
	}
	if err := l.try(ctx, some[:len(some)/2]); err != nil {
		return err
	}
	return l.try(ctx, some[len(some)/2:])
}

func (l *lot) insert(ctx context.Context, some []int) error {
	for batch := range slices.Chunk(some, l.batch) {
		l.args = l.args[:0]
		for _, row := range batch {
			for k := range l.values {
				l.args = append(l.args, argument(l.values[k].Value(row)))
			}
		}
		if err := l.execute(ctx, len(batch)); err != nil {
			return err
		}
	}
	return nil
}

// execute inserts the n rows whose values are in args.
func (c *change) execute(ctx context.Context, n int) (err error) {
	if n == c.batch && c.full == nil { // the transaction closes it
		if c.full, err = c.tx.PrepareContext(ctx, c.statement(n)); err != nil {
			return err
		}
	}
	if n == c.batch {
		_, err = c.full.ExecContext(ctx, c.args...)
	} else {
		_, err = c.tx.ExecContext(ctx, c.statement(n), c.args...)
	}
	if err == nil && c.warning != nil {
		return c.warning(ctx, c.tx)
	}
	return err
}

func (l *lot) reject(row int, cause error) error {
	values := l.chunk.Row(row)
	place := placeOf(values)
	if place.Source == "" {
		place = rows.Place{Source: fmt.Sprintf("the row %.300s", values.Without(placeColumns[:]...))}
	}
	return l.refuse(l.first+int64(row), rows.Locate(cause, place))
}
