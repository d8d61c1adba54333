package blob

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
)

const victimVariable = "ROWMILL_TEST_VICTIM"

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
		must(0, must(os.FindProcess(os.Getpid())).Kill())
		select {}
	}
	return answer, err
}

func (v *victim) store() *store {
	v.client.Transport = &http.Transport{}
	return Store(must(blobtest.Open(context.Background(), v.Endpoint, v.Prefix, v))).(*store)
}

// victimMain prints how many requests the job made, if it lives.
func victimMain() {
	encoded := os.Getenv(victimVariable)
	if encoded == "" {
		return
	}
	var v victim
	must(0, json.Unmarshal([]byte(encoded), &v))
	s, ctx := v.store(), context.Background()
	var to loader.Loader = parquet.Write("out").Store(s)
	if v.Folder {
		to = parquet.Write("out").Store(s).PartitionBy("key").Append()
	}
	_, err := flow.Extract(extractor.CSV("in.csv").Store(s)).Load(to).
		Run(ctx, flow.Job(must(sqlite.OpenRepository(ctx, v.Repository)), "load", nil), flow.ChunkSize(100), flow.Partitions(2))
	if !errors.Is(err, batch.ErrAlreadyComplete) {
		must(0, err)
	}
	fmt.Print(v.answered.Load())
	os.Exit(0)
}

// run returns how many requests the job made, or 0 if it was killed.
func (v *victim) run(t *testing.T, request int64) (requests int64) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	encoded := must(json.Marshal(&victim{Endpoint: v.Endpoint, Prefix: v.Prefix, Repository: v.Repository, Folder: v.Folder, Request: request}))
	cmd.Env = append(os.Environ(), victimVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	if out, err := cmd.CombinedOutput(); request == 0 || len(out) > 0 {
		if _, scanErr := fmt.Sscan(string(out), &requests); err != nil || scanErr != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return requests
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
