package postgres_test

import (
	"context"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestProcessPausedInASaveDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	db := open(t, "")
	repo, err := postgres.OpenRepository(t.Context(), db.Pool)
	expect.Is(t, err, nil)
	defer repo.Close() //nolint:errcheck // the test has its verdict
	paused, err := postgres.OpenRepository(t.Context(), db.otherPool(nil))
	expect.Is(t, err, nil)
	defer paused.Close() //nolint:errcheck // as above
	lease, err := repo.Acquire(t.Context(), "job", "key", func(error) {})
	expect.Is(t, err, nil)

	record := batch.Record{Path: "/partition", Start: 1, Revision: 1, Status: batch.Started}
	err = paused.Transact(t.Context(), func(ctx context.Context) error {
		_, err := paused.LeasePeriod(time.Second).Save(ctx, lease, record)
		expect.Is(t, err, nil)
		_, err = repo.Save(t.Context(), lease, record)
		expect.Is(t, err, nil)
		return nil
	})
	if err == nil {
		t.Error("the paused save committed")
	}
}
