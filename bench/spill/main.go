// Command spill measures the operations that hold rows, on inputs several times their memory limit.
// Each case runs in a process of its own and checks its result. The command fails if a peak passes
// 1.5 times the limit.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/bench/job"
)

var (
	limitMiB = flag.Int64("limit", 256, "the memory limit, in MiB")
	times    = flag.String("times", "2.5,10", "the sizes of the input, as multiples of the limit")
	only     = flag.String("cases", "", "a comma-separated list (default all)")
	isChild  = flag.Bool("child", false, "run one case at one size in this process")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := measureAll
	if *isChild {
		run = runChild
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func chosen(c scenario) bool { return *only == "" || strings.Contains(","+*only+",", ","+c.name+",") }

func measureAll(ctx context.Context) (failure error) {
	fmt.Printf("Under a limit of %d MiB.\n\n| case | input, in limits | wall | user | system | peak memory |\n|---|--:|--:|--:|--:|--:|\n", *limitMiB)
	for _, c := range scenarios {
		for size := range strings.SplitSeq(*times, ",") {
			if !chosen(c) {
				continue
			}
			child := exec.CommandContext(ctx, os.Args[0], "-child", "-cases", c.name, "-times", size, "-limit", fmt.Sprint(*limitMiB))
			child.Stderr = os.Stderr
			out, err := child.Output()
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			t, err := job.ParseTiming(string(out))
			if err != nil {
				return err
			}
			peak := job.PeakMemory(child.ProcessState) >> 20
			fmt.Printf("| %s | %s | %.1f s | %.1f s | %.1f s | %d MiB |\n", c.name, size, t.Wall.Seconds(), t.User.Seconds(), t.System.Seconds(), peak)
			if 2*peak > 3**limitMiB {
				failure = fmt.Errorf("%s peaked at over 1.5 times the limit", c.name)
			}
		}
	}
	return failure
}

func runChild(ctx context.Context) error {
	size, err := strconv.ParseFloat(*times, 64)
	if err != nil {
		return err
	}
	limit := *limitMiB << 20
	for _, c := range scenarios {
		if chosen(c) {
			timing, err := job.Time(func() error { return c.run(ctx, int64(size*float64(limit))/rowBytes/2*2, limit) })
			fmt.Println(timing)
			return err
		}
	}
	return fmt.Errorf("no case %q", *only)
}
