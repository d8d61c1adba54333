package flow_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/internal/invariants"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/storage"
)

// A victim is a process that runs a scenario and is killed a while after its nth call to the disk or the repository.
type victim struct {
	Scenario scenario
	Call     int64
	Delay    time.Duration
}

func (s scenario) repositoryFile() string { return filepath.Join(s.Dir, "jobs.db") }

func runVictim(v victim) error {
	var calls atomic.Int64
	hook := fault.Hook(func(string) error {
		if calls.Add(1) == v.Call {
			time.AfterFunc(v.Delay, testkill.Die)
			if v.Delay == 0 {
				select {}
			}
		}
		return nil
	})
	repo, err := sqlite.OpenRepository(context.Background(), v.Scenario.repositoryFile())
	if err == nil {
		_, err = v.Scenario.run(context.Background(), hook.Store(storage.Local()), hook.Repository(repo), new(meter))
	}
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		return err
	}
	if calls.Load() >= v.Call && v.Call > 0 {
		time.Sleep(time.Minute) // the kill is on its way
	}
	_, err = fmt.Print(calls.Load())
	return err
}

func TestKilledJobResumesToTheSameBytes(t *testing.T) {
	moments := 100
	if invariants.Enabled || testing.Short() {
		moments = 20
	}
	for i, s := range []scenario{
		{Format: "csv", Partitions: 1}, {Format: "ndjson", Partitions: 1},
		{Format: "csv", Partitions: 3}, {Format: "ndjson", Partitions: 3},
	} {
		s.Records, s.ChunkSize = 9000, 700
		t.Run(fmt.Sprint(s.Format, s.Partitions), func(t *testing.T) {
			t.Parallel()
			want, calls := s.undisturbed(t), testkill.Count(t, victim{Scenario: s.create(t)})
			random, midway := rand.New(rand.NewPCG(1, uint64(i))), 0
			for range moments / 2 { // each way of partitioning gets them all, over the two formats
				v := victim{Scenario: s.create(t), Call: 1 + random.Int64N(calls)}
				if random.IntN(2) == 0 {
					v.Delay = time.Duration(random.IntN(2000)) * time.Microsecond
				}
				if testkill.Count(t, v) != 0 && v.Call <= calls/2 { // runs differ by a few calls
					t.Fatalf("%+v was not killed", v)
				}
				want.checkWhole(t, v.Scenario, fmt.Sprintf("%+v", v))
				if random.IntN(4) == 0 { // the restart is killed too
					testkill.Count(t, victim{Scenario: v.Scenario, Call: 1 + random.Int64N(calls/4)})
				}
				if resume(t, v, want) {
					midway++
				}
			}
			if midway == 0 {
				t.Error("no run was resumed from the middle")
			}
		})
	}
}

// resume finishes a killed run, and reports whether that had both committed and unread rows.
func resume(t *testing.T, v victim, want outcome) (midway bool) {
	t.Helper()
	when := fmt.Sprintf("%+v", v)
	repo, err := sqlite.OpenRepository(t.Context(), v.Scenario.repositoryFile())
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	defer func() {
		if err := repo.Close(); err != nil {
			t.Error(err)
		}
	}()
	committed, work := committedReads(t, repo), new(meter)
	report, err := v.Scenario.run(t.Context(), storage.Local(), repo, work)
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		t.Fatalf("%s: %v", when, err)
	}
	want.check(t, v.Scenario, report, when)
	if got := work.rows.Load(); got != want.counts.Read-committed {
		t.Fatalf("%s: %d of %d rows were committed, and the restart worked on %d", when, committed, want.counts.Read, got)
	}
	return 0 < committed && committed < want.counts.Read
}
