package htmlreport_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/adapter/htmlreport"
	"github.com/rowmill/rowmill/batch"
)

var keep = flag.String("keep", "", "a file in which to keep the page of many partitions, to look at")

func pageOf(t *testing.T, repo batch.Repository, id string) string {
	t.Helper()
	var page strings.Builder
	if err := htmlreport.Write(t.Context(), &page, repo, id); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func wantCounts(t *testing.T, page string, want map[string]int) {
	t.Helper()
	for text, n := range want {
		if got := strings.Count(page, text); got != n {
			t.Errorf("%q is there %d times, want %d", text, got, n)
		}
	}
}

func lasting(name string, d time.Duration, failure func(*batch.StepExecution) error) batch.Step {
	return batch.NewStep(name, func(ctx context.Context, e *batch.StepExecution) error {
		time.Sleep(d)
		e.Context.SetString("password", "hunter2")
		return errors.Join(e.Commit(ctx, batch.Counts{Read: 12_000, Written: 11_000, Filtered: 1000}), failure(e))
	})
}

func succeed(*batch.StepExecution) error { return nil }

func TestManyPartitionsOverTwoExecutions(t *testing.T) {
	const markup = `<script>alert("x")</script>`
	synctest.Test(t, func(t *testing.T) {
		worker := func(p batch.Partition) batch.Step {
			return lasting(p.Name, time.Duration(5+p.Index*7%13)*time.Second, func(e *batch.StepExecution) error {
				if p.Index%400 == 17 && e.Attempt() == 1 {
					return errors.New("bad value " + markup)
				}
				return nil
			})
		}
		job := batch.NewJob("nightly",
			lasting("fetch "+markup, 2*time.Minute, succeed),
			batch.PartitionStep("import", batch.SimplePartitioner(1, 1000), worker).GridSize(1000).Executor(batch.Goroutines(32)),
			lasting("export", time.Minute, succeed))
		repo, params := batch.InMemory(), batch.Params{"day": "2027-01-02", "note": markup}
		_, first := job.Run(t.Context(), repo, params)
		time.Sleep(9 * time.Hour)
		run, err := job.Run(t.Context(), repo, params)
		if first == nil || err != nil {
			t.Fatal(first, err)
		}
		page := pageOf(t, repo, run.InstanceID[:8])
		if *keep != "" {
			if err := os.WriteFile(*keep, []byte(page), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		wantCounts(t, page, map[string]int{
			"<script": 0, "hunter2": 0, "ZgotmplZ": 0, "http:": 0, "https:": 0, "src=": 0, "href=": 0,
			"bad value &lt;script&gt;": 1, "1,000 COMPLETED": 1, ">12,060,000<": 1,
			">partition417<": 2, ">partition999<": 1, // a restarted one is also in view
		})
	})
}

func TestBarsOfARunningAndOfADeadStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		repo := batch.InMemory()
		var running string
		mortal := &dying{Repository: repo}
		job := batch.NewJob("job", lasting("a", time.Second, succeed), lasting("b", 3*time.Second, func(e *batch.StepExecution) error {
			running, mortal.dead = pageOf(t, repo, e.InstanceID()), true
			return nil
		}))
		run, _ := job.Run(t.Context(), mortal, nil)
		bars := func(page string) string {
			return strings.Join(regexp.MustCompile(`<i class="\w+" style="[^"]*"`).FindAllString(page, -1), "\n")
		}
		want := `<i class="STARTED" style="left:0.00%;width:98.00%"
<i class="COMPLETED" style="left:0.00%;width:24.50%"
<i class="STARTED" style="left:24.50%;width:73.50%"`
		if got := bars(running); got != want {
			t.Errorf("got\n%s", got)
		}
		wantCounts(t, pageOf(t, repo, run.InstanceID), map[string]int{`<i class="CRASHED"`: 2, `<i class="COMPLETED"`: 1})
	})
}

// A dying repository saves nothing once it is dead.
type dying struct {
	batch.Repository
	dead bool
}

func (d *dying) Save(ctx context.Context, lease batch.Lease, records ...batch.Record) (bool, error) {
	if d.dead {
		return false, errors.New("gone")
	}
	return d.Repository.Save(ctx, lease, records...)
}

func ExampleWrite() {
	ctx, repo := context.Background(), batch.InMemory()
	step := batch.NewStep("load", func(context.Context, *batch.StepExecution) error { return nil })
	run, err := batch.NewJob("nightly", step).Run(ctx, repo, nil)
	if err != nil {
		log.Fatal(err)
	}
	var page strings.Builder // or a file
	if err := htmlreport.Write(ctx, &page, repo, run.InstanceID); err != nil {
		log.Fatal(err)
	}
	fmt.Println(regexp.MustCompile("<title>.*").FindString(page.String()))
	// Output: <title>nightly: COMPLETED</title>
}
