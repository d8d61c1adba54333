package progress_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/progress"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// steady reads 1,000 rows a second, a little ahead of each second.
func steady(name string, seconds int, failure error) batch.Step {
	return batch.NewStep(name, func(ctx context.Context, e *batch.StepExecution) error {
		time.Sleep(900 * time.Millisecond)
		for i := 1; i <= seconds; i++ {
			e.SetProgress(float64(i)/float64(seconds), batch.Counts{Read: 1000 * int64(i)})
			time.Sleep(time.Second)
		}
		return errors.Join(e.Commit(ctx, batch.Counts{Read: 1000 * int64(seconds)}), failure)
	})
}

func TestLinesOffATerminal(t *testing.T) {
	partitions := batch.PartitionStep("import", batch.SimplePartitioner(1, 2), func(p batch.Partition) batch.Step {
		return steady(p.Name, 8, nil)
	}).GridSize(2).Executor(batch.Sequential())
	for name, c := range map[string]struct {
		step batch.Step
		want string
	}{
		"short": {steady("load", 3, nil), ""},
		"long": {steady("load", 20, nil), `load: 25%, 5,000 rows, for 5s
load: 75%, 15,000 rows, 1k/s, 5s left
load: completed after 20.9s, 20,000 rows
`},
		"failed": {steady("a\x1b[2J\nb", 10, errors.New("broken")), `a\x1b[2J\nb: 50%, 5,000 rows, for 5s` + "\n"},
		"partitions": {partitions, `import: 31%, 5,000 rows, for 5s, 0/2 partitions done
import: 87%, 14,000 rows, 900/s, 2s left, 1/2 partitions done
import: completed after 17.8s, 16,000 rows
`},
		"nested job": {batch.JobStep(batch.NewJob("inner", steady("load", 10, nil)), nil), `load: 50%, 5,000 rows, for 5s
load: completed after 10.9s, 10,000 rows
`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out bytes.Buffer
				_, err := batch.NewJob("job", c.step).Observe(progress.To(&out).Observe).Run(t.Context(), batch.InMemory(), nil)
				got := regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d `).ReplaceAllString(out.String(), "")
				if got != c.want || (err != nil) != (name == "failed") {
					t.Errorf("%v\n got:\n%swant:\n%s", err, got, c.want)
				}
			})
		})
	}
}

// slowToPublish takes six seconds to publish.
type slowToPublish struct {
	loader.Loader
	loader.Target
}

func (s slowToPublish) Prepare(ctx context.Context, setup loader.Setup) (_ loader.Target, err error) {
	s.Target, err = s.Loader.Prepare(ctx, setup)
	return s, err
}

func (slowToPublish) String() string { return "the table" }

func (slowToPublish) Publish(context.Context, loader.Position) error {
	time.Sleep(6 * time.Second)
	return nil
}

func TestAFlowSaysThatItPublishes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		_, err := flow.Extract(extractor.Rows()).Load(slowToPublish{Loader: &loader.Memory{}}).Run(t.Context(), flow.Observe(progress.To(&out).Observe))
		if err != nil || !strings.Contains(out.String(), " publishing the table: ") {
			t.Errorf("%v: got:\n%s", err, &out)
		}
	})
}

func TestEveryAndAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		display := progress.To(&out).After(time.Second).Every(time.Second)
		_, err := batch.NewJob("job", steady("load", 3, nil)).Observe(display.Observe).Run(t.Context(), batch.InMemory(), nil)
		if err != nil || strings.Count(out.String(), "\n") != 4 {
			t.Errorf("%v: want three updates and the end, got:\n%s", err, &out)
		}
	})
}

func ExampleShow() {
	count := batch.NewStep("count", func(ctx context.Context, e *batch.StepExecution) error {
		for i := range int64(10) {
			e.SetProgress(float64(i)/10, batch.Counts{Read: i}) // a flow does this itself
		}
		return e.Commit(ctx, batch.Counts{Read: 10})
	})
	run, err := batch.NewJob("nightly", count).Observe(progress.Show()).Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Status, err)
	// Output: COMPLETED <nil>
}
