package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/sqlrepo"
	"github.com/rowmill/rowmill/internal/expect"
)

// workersRepository returns a repository with several connections, and a worker's lease in it.
func workersRepository(t *testing.T) (*sqlrepo.Repository, batch.Lease) {
	t.Helper()
	t.Parallel()
	repo, err := openRepository(t.Context(), open(t, "").otherPool(func(c *pgxpool.Config) { c.MaxConns = 4 }))
	expect.Is(t, err, nil)
	t.Cleanup(func() { _ = repo.Close() })
	lease, err := repo.Acquire(t.Context(), "job", "key", func(error) {})
	expect.Is(t, err, nil)
	return repo, batch.Lease{Instance: lease.Instance}
}

func TestWorkerPausedInASaveHoldsUpOnlyItsPartitionAndNotForLong(t *testing.T) {
	repo, lease := workersRepository(t)
	save := func(ctx context.Context, repo *sqlrepo.Repository, path string) error {
		_, err := repo.Save(ctx, lease, batch.Record{Path: path, Start: 1, Revision: 1, Status: batch.Started})
		return err
	}
	expect.Is(t, repo.Transact(t.Context(), func(paused context.Context) error {
		return errors.Join(save(paused, repo, "/a"), save(t.Context(), repo, "/b"))
	}), nil)

	// On a busy machine the short limit may end the save before it has come to its pause.
	var saveErr error
	for range 10 {
		err := repo.Transact(t.Context(), func(paused context.Context) error {
			if saveErr = save(paused, repo.LeasePeriod(time.Second), "/c"); saveErr == nil {
				expect.Is(t, save(t.Context(), repo, "/c"), nil)
			}
			return saveErr
		})
		if err == nil {
			t.Fatal("the paused save committed")
		} else if saveErr == nil {
			break
		}
	}
	expect.Is(t, saveErr, nil)
}

func TestOneOfTheWorkersThatRaceForARevisionWins(t *testing.T) {
	repo, lease := workersRepository(t)
	for path := range 10 {
		start := 1
		for revision := int64(1); revision <= 6; revision++ {
			var winners, winner atomic.Int64
			var racing sync.WaitGroup
			for rival := range 4 { // half go on with the start in hand, and half take over
				r := batch.Record{Path: fmt.Sprint("/", path), Start: start + rival%2*min(int(revision-1), 1), Revision: revision, Status: batch.Started}
				racing.Go(func() {
					if _, err := repo.Save(t.Context(), lease, r); err == nil {
						winners.Add(1)
						winner.Store(int64(r.Start))
					} else if !errors.Is(err, batch.ErrFenced) {
						t.Error(err)
					}
				})
			}
			racing.Wait()
			expect.Equal(t, winners.Load(), 1)
			start = int(winner.Load())
		}
	}
}
