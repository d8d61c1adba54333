// Package batchtest runs one step alone, checks implementations of [batch.Repository], and injects
// faults into them.
package batchtest

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/batch"
)

// TestRepository runs the conformance suite. Each call of open must return an empty repository.
// Give it a lease period of about a second, since some cases wait for a renewal.
func TestRepository(t *testing.T, open func(t *testing.T) batch.Repository) {
	for _, c := range []struct {
		name string
		run  func(suite)
	}{
		{"Instances", testInstances},
		{"OneOwner", testOneOwner},
		{"RecordsRoundTrip", testRecordsRoundTrip},
		{"Queries", testQueries},
		{"Revisions", testRevisions},
		{"RacingSaves", testRacingSaves},
		{"StaleLease", testStaleLease},
		{"Stop", testStop},
		{"Delete", testDelete},
		{"Transaction", testTransaction},
		{"JobRestart", testJobRestart},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(suite{t, open(t)}) })
	}
}

type suite struct {
	*testing.T
	repo batch.Repository
}

func (s suite) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v, want %v", err, want)
	}
}

func (s suite) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("(-want +got):\n%s", diff)
	}
}

func (s suite) acquireWith(job, key string, notify func(error)) batch.Lease {
	s.Helper()
	lease, err := s.repo.Acquire(s.Context(), job, key, notify)
	s.is(err, nil)
	s.Cleanup(func() { s.release(lease) })
	return lease
}

func (s suite) acquire(job, key string) batch.Lease {
	s.Helper()
	return s.acquireWith(job, key, func(error) {})
}

func (s suite) release(lease batch.Lease) {
	s.Helper()
	s.is(s.repo.Release(context.Background(), lease), nil)
}

func (s suite) save(lease batch.Lease, records ...batch.Record) error {
	_, err := s.repo.Save(s.Context(), lease, records...)
	return err
}

func (s suite) load(query batch.Query) []batch.Record {
	s.Helper()
	records, err := s.repo.Load(s.Context(), query)
	s.is(err, nil)
	return records
}

func (s suite) instances(job string) []batch.Instance {
	s.Helper()
	instances, err := s.repo.Instances(s.Context(), job)
	s.is(err, nil)
	return instances
}

func record(path string, start int, revision int64) batch.Record {
	return batch.Record{Path: path, Start: start, Revision: revision, Status: batch.Started}
}

func testInstances(s suite) {
	b, a, other := s.acquire("job", "b"), s.acquire("job", "a"), s.acquire("it's 東京", "a")
	s.release(a)
	want := []batch.Instance{
		{ID: b.Instance, Job: "job", Key: "b", Running: true},
		{ID: a.Instance, Job: "job", Key: "a"},
		{ID: other.Instance, Job: "it's 東京", Key: "a", Running: true},
	}
	s.equal(s.instances(""), want)
	s.equal(s.instances("job"), want[:2])
	again := s.acquire("job", "a")
	if again.Instance != a.Instance || again.Token <= a.Token || again.Contested || a.Instance == b.Instance {
		s.Errorf("leases %+v, then %+v, and %+v of another instance", a, again, b)
	}
}

func testOneOwner(s suite) {
	leases, errs := make([]batch.Lease, 4), make([]error, 4)
	var racing sync.WaitGroup
	for i := range leases {
		racing.Go(func() { leases[i], errs[i] = s.repo.Acquire(s.Context(), "job", "key", func(error) {}) })
	}
	racing.Wait()
	owners := 0
	for i, err := range errs {
		if err == nil {
			owners++
			s.release(leases[i])
		} else {
			s.is(err, batch.ErrAlreadyRunning)
		}
	}
	s.equal(owners, 1)
}

func testRecordsRoundTrip(s suite) {
	lease := s.acquire("job", "key")
	r := batch.Record{
		Path: "/step", Start: 1, Revision: 1, Execution: 2, Index: 3, Round: 4, ParentRound: 5, Remote: true,
		Status: batch.Failed, ExitCode: "żółć", Failure: "it's\n\x00broken",
		Counts: batch.Counts{
			Read: math.MaxInt64, Written: -2, Filtered: 3, Produced: 4, Aggregated: 5, Skipped: 6,
			ReadSkipped: 7, ProcessSkipped: 8, WriteSkipped: 9, Commits: 10, Rollbacks: 11,
		},
		Started: time.Unix(1_800_000_000, 123456789), Ended: time.Unix(1_800_000_001, 0),
	}
	r.Context.SetInt("int", math.MinInt64)
	r.Context.SetString("string", "\xff\x00")
	r.Context.SetBytes("bytes", make([]byte, 1<<20))
	r.Params.SetString("day", "string:2027-01-02")
	s.is(s.save(lease, r), nil)
	s.equal(s.load(batch.Query{Instance: lease.Instance, Path: "/step"}), []batch.Record{r})
}

func testQueries(s suite) {
	lease, other := s.acquire("job", "key"), s.acquire("job", "other")
	all := []string{"", "/A/x", "/a", "/a%20", "/a-b", "/a/x", "/a/x/y", "/a0", "/ab/x"}
	for _, path := range all {
		s.is(s.save(lease, record(path, 1, 1)), nil)
		s.is(s.save(other, record(path, 1, 1)), nil)
	}
	paths := func(path string, descendants bool) (found []string) {
		for _, r := range s.load(batch.Query{Instance: lease.Instance, Path: path, Descendants: descendants}) {
			found = append(found, r.Path)
		}
		slices.Sort(found)
		return found
	}
	s.equal(paths("", true), all)
	s.equal(paths("", false), []string{""})
	s.equal(paths("/a", true), []string{"/a", "/a/x", "/a/x/y"})
	s.equal(paths("/a", false), []string{"/a"})
	s.equal(paths("/_", true), []string(nil))
}

func testRevisions(s suite) {
	lease := s.acquire("job", "key")
	s.is(s.save(lease, record("/a", 1, 2)), batch.ErrFenced)
	s.is(s.save(lease, record("/a", 1, 1)), nil)
	s.is(s.save(lease, record("/a", 1, 1)), batch.ErrFenced)
	s.is(s.save(lease, record("/a", 1, 2)), nil)
	s.is(s.save(lease, record("/a", 2, 3)), nil)
	s.is(s.save(lease, record("/b", 1, 1), record("/a", 1, 3)), batch.ErrFenced)
	s.equal(s.load(batch.Query{Instance: lease.Instance, Descendants: true}), []batch.Record{record("/a", 1, 2), record("/a", 2, 3)})
}

func testRacingSaves(s suite) {
	lease := s.acquire("job", "key")
	var won atomic.Int64
	var racing sync.WaitGroup
	for range 4 {
		racing.Go(func() {
			for revision := range int64(10) {
				if err := s.save(lease, record("/a", 1, revision+1)); err == nil {
					won.Add(1)
				} else if !errors.Is(err, batch.ErrFenced) {
					s.Error(err)
				}
			}
		})
	}
	racing.Wait()
	s.equal(won.Load(), int64(10))
}

func testStaleLease(s suite) {
	old := s.acquire("job", "key")
	anyOwner := batch.Lease{Instance: old.Instance}
	s.release(old)
	s.is(s.save(old, record("", 1, 1)), batch.ErrFenced)
	s.is(s.save(anyOwner, record("", 1, 1)), batch.ErrFenced)
	present := s.acquire("job", "key")
	s.is(s.save(old, record("", 1, 1)), batch.ErrFenced)
	s.is(s.save(old), batch.ErrFenced)
	s.is(s.repo.Delete(s.Context(), old), batch.ErrFenced)
	s.release(old)
	s.is(s.save(present, record("", 1, 1)), nil)
	s.is(s.save(anyOwner, record("", 1, 2)), nil)
}

func testStop(s suite) {
	news := make(chan error, 1)
	lease := s.acquireWith("job", "key", func(err error) {
		select {
		case news <- err:
		default:
		}
	})
	asked := func(lease batch.Lease, records ...batch.Record) bool {
		stop, err := s.repo.Save(s.Context(), lease, records...)
		s.is(err, nil)
		return stop
	}
	s.equal(asked(lease), false)
	s.is(s.repo.RequestStop(s.Context(), lease.Instance), nil)
	s.is(<-news, batch.ErrStopped)
	s.equal([]bool{asked(lease), asked(lease, record("", 1, 1)), s.instances("")[0].Stopping}, []bool{true, true, true})
	s.release(lease)
	s.is(s.repo.RequestStop(s.Context(), lease.Instance), batch.ErrNotRunning)
	s.is(s.repo.RequestStop(s.Context(), "unknown"), batch.ErrNotRunning)
	s.equal(asked(s.acquire("job", "key")), false)
}

func testDelete(s suite) {
	lease, kept := s.acquire("job", "key"), s.acquire("job", "kept")
	s.is(errors.Join(s.save(lease, record("", 1, 1)), s.save(kept, record("", 1, 1))), nil)
	s.is(s.repo.Delete(s.Context(), lease), nil)
	s.release(lease)
	s.equal([]int{len(s.load(batch.Query{Instance: lease.Instance})), len(s.load(batch.Query{Instance: kept.Instance})), len(s.instances(""))}, []int{0, 1, 1})
	if s.acquire("job", "key").Instance == lease.Instance {
		s.Error("the new instance has the id of the deleted one")
	}
}

func testTransaction(s suite) {
	transactor, ok := s.repo.(batch.Transactor)
	if !ok {
		s.Skip("the repository is no Transactor")
	}
	lease := s.acquire("job", "key")
	for saved, outcome := range []error{ErrInjected, nil} {
		s.is(transactor.Transact(s.Context(), func(ctx context.Context) error {
			_, err := s.repo.Save(ctx, lease, record("", 1, 1))
			return errors.Join(err, outcome)
		}), outcome)
		s.equal(len(s.load(batch.Query{Instance: lease.Instance})), saved)
	}
}

func testJobRestart(s suite) {
	var sum atomic.Int64
	job := batch.NewJob("job", batch.PartitionStep("sum", batch.SimplePartitioner(1, 20), func(p batch.Partition) batch.Step {
		return batch.TaskletStep(p.Name, batch.TaskletFunc(func(_ context.Context, c *batch.Contribution, chunk *batch.ChunkContext) (batch.RepeatStatus, error) {
			next := chunk.Context.IntOr("next", p.Context.Int("min"))
			if next > p.Context.Int("max") {
				return batch.Finished, nil
			}
			if next == 8 && chunk.Attempt() == 1 {
				return batch.Finished, ErrInjected
			}
			sum.Add(next)
			c.AddWritten(1)
			chunk.Context.SetInt("next", next+1)
			return batch.Continuable, nil
		}))
	}).GridSize(4))
	params := batch.Params{"day": "2027-01-02", "n": int64(1)}
	for _, want := range []error{ErrInjected, nil, batch.ErrAlreadyComplete} {
		_, err := job.Run(s.Context(), s.repo, params)
		s.is(err, want)
	}
	history, err := batch.History(s.Context(), s.repo, "job")
	s.is(err, nil)
	s.equal(len(history), 2)
	s.equal(history[1].Params, params)
	s.equal([]int64{sum.Load(), history[0].Counts.Written, history[1].Counts.Written, history[1].Total.Written}, []int64{210, 17, 3, 20})
}
