package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/internal/stored"
)

// A Stage is a table in which a load's rows wait to be published. See [Stages].
type Stage struct {
	name string
	// Load describes the load, as its plan does.
	Load    string    `json:"load"`
	Created time.Time `json:"created"`
	// Restartable means that it is a job's, which needs it to go on after a failure.
	Restartable bool `json:"restartable"`
}

// Name returns the table's schema and name, as SQL spells them.
func (s Stage) Name() string { return s.name }

// A stage's comment says what it is for.
var commentFormat = stored.Format[Stage]{Name: "stage of a PostgreSQL load", Version: 1}

func (t *target) comment(table string) string {
	about := Stage{Load: t.String(), Created: time.Now().UTC(), Restartable: t.setup.Restartable}
	return "COMMENT ON TABLE " + table + " IS " + literal(string(commentFormat.Encode(about)))
}

// Stages lists the stages in the pool's database, oldest first. A load drops its own when it ends,
// so they belong to loads that are running, jobs that have not completed, or runs that were killed.
func Stages(ctx context.Context, pool *pgxpool.Pool) ([]Stage, error) {
	return findStages(ctx, pool, stagePrefix+"_")
}

// forsakenAfter is the age at which the stage of a run without a job is taken for that of one that was killed.
const forsakenAfter = 7 * 24 * time.Hour

// dropForsaken drops such stages of the same load. A failure costs only room.
func (t *target) dropForsaken(ctx context.Context) {
	stages, _ := Stages(ctx, t.pool)
	for _, stage := range stages {
		if !stage.Restartable && stage.Load == t.String() && time.Since(stage.Created) > forsakenAfter {
			_ = stage.Drop(ctx, t.pool)
		}
	}
}

func findStages(ctx context.Context, pool *pgxpool.Pool, prefix string) ([]Stage, error) {
	result, _ := pool.Query(ctx, `SELECT format('%s.%I', relnamespace::regnamespace, relname), description
		FROM pg_class c JOIN pg_description ON objoid = c.oid AND classoid = 'pg_class'::regclass AND objsubid = 0
		WHERE relkind = 'r' AND starts_with(relname, $1) ORDER BY c.oid`, prefix)
	return pgx.CollectRows(result, func(row pgx.CollectableRow) (Stage, error) {
		var name, comment string
		if err := row.Scan(&name, &comment); err != nil {
			return Stage{}, err
		}
		stage, err := commentFormat.Decode([]byte(comment))
		stage.name = name
		return stage, err
	})
}

// Drop removes the stage, or fails if a writer holds it for two seconds. A load that still needed
// it fails, and leaves its table as it was.
func (s Stage) Drop(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "SET LOCAL lock_timeout = '2s'; DROP TABLE IF EXISTS "+s.name)
	return err
}
