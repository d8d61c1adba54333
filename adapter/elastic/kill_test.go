package elastic_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/loader"
)

// A transfer is a job that moves the documents of an index, in one of several ways.
type transfer struct {
	Way, URL, Source, Dest, Dir string
	Partitions                  int
}

var ways = []string{"copy", "rebuild", "generated ids", "create by a key", "file by a key"}

func (tr transfer) file() string { return filepath.Join(tr.Dir, "out.ndjson") }

func (tr transfer) run(ctx context.Context) (report flow.Report, err error) {
	es, err := elastic.Connect(ctx, tr.URL)
	if err != nil {
		return report, err
	}
	defer es.Close()
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(tr.Dir, "jobs.db"))
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, repo.Close()) }()
	patient := batch.Retry(30).Backoff(time.Millisecond, time.Millisecond)
	search, bulk := elastic.Search(es, tr.Source).Size(45).Retry(patient), elastic.BulkIndex(es, tr.Dest).ChunkSize(16).Retry(patient)
	f := map[string]flow.Flow{
		"copy":            elastic.Copy(search, bulk),
		"rebuild":         elastic.Copy(search, bulk.Rebuild()),
		"generated ids":   hits(search).Load(bulk),
		"create by a key": hits(search.ByKey("n")).Load(bulk.ID(elastic.HashID("n")).Create()),
		"file by a key":   hits(search.ByKey("n")).Load(loader.NDJSON(tr.file())),
	}[tr.Way]
	return f.Run(ctx, flow.Job(repo, "transfer", nil), flow.Partitions(tr.Partitions), flow.ChunkSize(30))
}

func runVictim(tr transfer) error {
	if _, err := tr.run(context.Background()); !errors.Is(err, batch.ErrAlreadyComplete) {
		return err
	}
	return nil
}

// An assassin kills a process once the server has acted on its nth page or bulk request.
type assassin struct {
	mu     sync.Mutex
	left   int
	victim *os.Process
}

func (a *assassin) watch(c call, next func(call) answer) answer {
	reply := next(c)
	a.mu.Lock()
	defer a.mu.Unlock()
	if c.kind == "search" || c.kind == "bulk" {
		if a.left--; a.left == 0 {
			_ = a.victim.Kill() // it may have ended
		}
	}
	return reply
}

func (a *assassin) start(t *testing.T, tr transfer, n int) (killed bool) {
	t.Helper()
	cmd := testkill.Command(t, tr)
	cmd.Stderr = t.Output()
	a.mu.Lock()
	err := cmd.Start()
	a.left, a.victim = n, cmd.Process
	a.mu.Unlock()
	must(t, err)
	err = cmd.Wait()
	a.mu.Lock()
	defer a.mu.Unlock()
	if killed, a.left = a.left <= 0, 0; !killed {
		must(t, err)
	}
	return killed
}

func TestKilledInAStorm(t *testing.T) {
	t.Parallel()
	var want []string
	for n := range 300 {
		want = append(want, fmt.Sprintf(`{"n":%d,"tie":%d}`, 9007199254740993+n, n%3))
	}
	source := newIndex(t, 3, "", want...)
	for i, way := range ways {
		for _, partitions := range []int{1, 2} {
			t.Run(fmt.Sprint(way, ", ", partitions), func(t *testing.T) {
				t.Parallel()
				seed, killer := uint64(10*i+partitions), new(assassin)
				random, p := rand.New(rand.NewPCG(seed, 1)), newProxy(t, stormy(seed), killer.watch)
				p.mayLeak = true
				tr := transfer{Way: way, URL: p.String(), Source: source, Dest: indexName(t), Dir: t.TempDir(), Partitions: partitions}
				for round := range 3 {
					if !killer.start(t, tr, 3+random.IntN(map[bool]int{true: 3, false: 14}[way == "file by a key"])) && round == 0 {
						t.Fatal("the job ended before it was killed")
					}
					if round == i%3 {
						p.expire(t)
					}
				}
				report, err := tr.run(t.Context())
				if !errors.Is(err, batch.ErrAlreadyComplete) {
					must(t, err)
				}
				equal(t, "read and written", []int64{report.Counts.Read, report.Counts.Written}, []int64{300, 300})
				switch way {
				case "file by a key":
					equal(t, "documents", sorted(linesOf(t, tr.file())), want)
				case "copy", "rebuild":
					equal(t, "documents", searchable(t, tr.Dest), searchable(t, source))
					equal(t, "indices", len(indicesOf(t, tr.Dest+"*")), 1)
				default:
					equal(t, "documents", slices.Sorted(maps.Values(searchable(t, tr.Dest))), want)
				}
			})
		}
	}
}
