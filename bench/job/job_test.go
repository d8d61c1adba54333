package job_test

import (
	"testing"
	"time"

	"github.com/rowmill/rowmill/bench/job"
)

func TestParseTiming(t *testing.T) {
	ours := job.Timing{Wall: 1500 * time.Millisecond, User: 2 * time.Second, System: 25 * time.Microsecond}
	got, err := job.ParseTiming("Run Time (s): real 0.250 user 0.500000 sys 0.001000\n" + ours.String())
	want := job.Timing{Wall: 1750 * time.Millisecond, User: 2500 * time.Millisecond, System: 1025 * time.Microsecond}
	if err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := job.ParseTiming("done"); err == nil {
		t.Error("output without a timing gave no error")
	}
}
