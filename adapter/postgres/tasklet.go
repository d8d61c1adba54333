package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

// A Statement is a [batch.Tasklet] that runs SQL. See [SQL].
type Statement struct {
	pool   *pgxpool.Pool
	text   string
	args   []any
	repeat bool
}

// SQL returns a tasklet that runs a statement, and counts the rows that it changes as written.
// In a step marked InTransaction, under a repository on the same pool, the statement commits with
// the step's checkpoint. Otherwise it commits by itself, and a crash may repeat it.
func SQL(pool *pgxpool.Pool, statement string, args ...any) Statement {
	return Statement{pool: pool, text: statement, args: args}
}

// Repeat runs the statement again and again, with a commit each time, until it changes no row.
func (s Statement) Repeat() Statement {
	s.repeat = true
	return s
}

// Execute implements [batch.Tasklet].
func (s Statement) Execute(ctx context.Context, c *batch.Contribution, _ *batch.ChunkContext) (batch.RepeatStatus, error) {
	changed, err := s.exec(ctx)
	c.AddWritten(changed)
	if s.repeat && changed > 0 {
		return batch.Continuable, err
	}
	return batch.Finished, err
}

func (s Statement) exec(ctx context.Context) (changed int64, err error) {
	tx := sqlrepo.Tx(ctx)
	if tx == nil {
		tag, err := s.pool.Exec(ctx, s.text, s.args...)
		return tag.RowsAffected(), err
	}
	if on, _ := sqlrepo.TxDB(ctx).Driver().(poolDriver); on.pool != s.pool {
		return 0, errors.New("the statement cannot share the step's transaction, since the repository is not on its pool")
	}
	result, err := tx.ExecContext(ctx, s.text, s.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
