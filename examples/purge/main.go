// Purge deletes old rows a page at a time, so that no transaction is long and a stop is prompt.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
)

const pageSize = 1000

// A year of events, ten a day.
const setup = `CREATE TABLE events AS
	WITH RECURSIVE n(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM n WHERE id < 3649)
	SELECT id, date('2026-01-01', (id / 10) || ' days') AS day FROM n`

func main() {
	dir, err := os.MkdirTemp("", "purge")
	if err == nil {
		err = errors.Join(run(context.Background(), dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) (err error) {
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(dir, "app.db"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	if _, err := repo.DB().ExecContext(ctx, setup); err != nil {
		return err
	}

	job := batch.NewJob("retention", batch.TaskletStep("purge", batch.TaskletFunc(deletePage)).InTransaction()).StopOnSignal()
	params := batch.Params{"before": "2026-10-01"}
	done, err := job.Run(ctx, repo, params)
	if err != nil {
		return err
	}
	counts := done.Step("purge").Counts
	fmt.Println("deleted", counts.Written, "rows in", counts.Commits, "transactions")

	_, err = job.Run(ctx, repo, params)
	fmt.Println(err)
	return nil
}

func deletePage(ctx context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
	result, err := sqlrepo.Tx(ctx).ExecContext(ctx,
		"DELETE FROM events WHERE id IN (SELECT id FROM events WHERE day < $1 LIMIT $2)", chunk.Params().String("before"), pageSize)
	if err != nil {
		return batch.Finished, err
	}
	deleted, err := result.RowsAffected()
	c.AddWritten(deleted)
	if deleted < pageSize {
		return batch.Finished, err
	}
	return batch.Continuable, err
}
