package flow_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func TestChunkStepRejectsReachALoaderOnce(t *testing.T) {
	type order struct{ ID int64 }
	const want = `{"step":["copy"],"position":1,"phase":"write","item":{"ID":7},"cause":"refused"}
{"step":["copy"],"position":2,"phase":"write","item":{"ID":8},"cause":"refused"}
`
	refuse := batch.WriterFunc[order](func(context.Context, []order) error { return errors.New("refused") })
	for call, fired := int64(1), true; fired; call++ {
		out, repo := filepath.Join(t.TempDir(), "rejects.ndjson"), batch.InMemory()
		job := batch.NewJob("job", batch.ChunkStep("copy", 1, batch.FromSlice([]order{{7}, {8}}), nil, refuse).
			Skip(batch.Skip(2)).Rejects(flow.Writer[batch.Reject[order]](loader.NDJSON(out))))
		faulty := batchtest.WithFault(repo, batchtest.Fault{Call: call, Onwards: true})
		_, _ = job.Run(t.Context(), faulty, nil)
		if run, err := job.Run(t.Context(), repo, nil); run.Status != batch.Completed {
			t.Fatalf("call %d: %v", call, err)
		}
		if got := read(t, out); got != want {
			t.Fatalf("call %d: got\n%swant\n%s", call, got, want)
		}
		fired = faulty.Fired()
	}
}
