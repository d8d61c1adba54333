package blob

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
)

var strikes = flag.Int64("strikes", 3, "how often to kill each job")

// A victim is a job whose process is killed once the server has answered one of its requests.
type victim struct {
	Endpoint, Prefix, Repository string
	Folder                       bool
	Request                      int64

	answered atomic.Int64
	client   http.Client
}

func (v *victim) Do(r *http.Request) (*http.Response, error) {
	answer, err := v.client.Do(r)
	if v.answered.Add(1) == v.Request {
		testkill.Die()
	}
	return answer, err
}

func (v *victim) store() *store {
	v.client.Transport = &http.Transport{}
	return Store(must(blobtest.Open(context.Background(), v.Endpoint, v.Prefix, v))).(*store)
}

// runVictim prints how many requests the job made, if it lives.
func runVictim(v *victim) error {
	s, ctx := v.store(), context.Background()
	var to loader.Loader = parquet.Write("out").Store(s)
	if v.Folder {
		to = parquet.Write("out").Store(s).PartitionBy("key").Append()
	}
	_, err := flow.Extract(extractor.CSV("in.csv").Store(s)).Load(to).
		Run(ctx, flow.Job(must(sqlite.OpenRepository(ctx, v.Repository)), "load", nil), flow.ChunkSize(100), flow.Partitions(2))
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		return err
	}
	_, err = fmt.Print(v.answered.Load())
	return err
}

// run returns how many requests the job made, or 0 if it was killed.
func (v *victim) run(t *testing.T, request int64) int64 {
	return testkill.Count(t, &victim{Endpoint: v.Endpoint, Prefix: v.Prefix, Repository: v.Repository, Folder: v.Folder, Request: request})
}

func TestKilledJobResumes(t *testing.T) {
	for _, folder := range []bool{false, true} {
		var whole int64
		for i := range *strikes + 1 {
			v := &victim{Endpoint: testservice.S3(t), Prefix: rand.Text() + "/", Repository: filepath.Join(t.TempDir(), "jobs.db"), Folder: folder}
			s := v.store()
			t.Cleanup(v.client.CloseIdleConnections)
			must(source(0, 400).Load(loader.CSV("in.csv").Store(s)).Run(t.Context()))
			if i == 0 {
				whole = v.run(t, 0)
			} else if request := whole * i / (*strikes + 1); v.run(t, request) != 0 && request < whole/2 {
				t.Fatalf("request %d of %d never came", request, whole)
			}
			v.run(t, 0)
			holds(t, parquet.Read("out").Store(s), table(0, 400))
			leavesNothingStaged(t, s)
		}
	}
}
