// Package job is what the benchmark and the programs that it times agree on.
package job

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/rowmill/rowmill/bench/dataset"
)

// A Job is one timed piece of work. A program gets it as JSON on its standard
// input, and prints a [Timing].
type Job struct {
	Task     string // which of the program's tasks to run
	Input    string // a path or a glob
	Output   string // a path in an empty folder that the program may use
	From, To dataset.Format
	Columns  []dataset.Column // of the input
	Rows     int              // in the input
	Database string           // the URL of a server, if the task needs one
	Other    *Job             // a second input, or nil
}

// Main is the whole of a program that does a job.
func Main(do func(context.Context, Job) (Timing, error)) {
	log.SetFlags(0)
	var j Job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatalf("read the job: %v", err)
	}
	timing, err := do(context.Background(), j)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(timing)
}

// Has reports whether the input has the column.
func (j Job) Has(column string) bool {
	return slices.ContainsFunc(j.Columns, func(c dataset.Column) bool { return c.Name == column })
}

// TieBreaker names the column that tells apart the rows of one price: the id, or else the only other.
func (j Job) TieBreaker() string {
	return j.Columns[slices.IndexFunc(j.Columns, func(c dataset.Column) bool { return c.Name != "price" })].Name
}

// A Timing covers a job's work, without the start of its process.
type Timing struct {
	Wall, User, System time.Duration
}

// String has the form of DuckDB's timer, so that one parser serves every program.
func (t Timing) String() string {
	return fmt.Sprintf("real %f user %f sys %f", t.Wall.Seconds(), t.User.Seconds(), t.System.Seconds())
}

var timingPattern = regexp.MustCompile(`real ([\d.]+) user ([\d.]+) sys ([\d.]+)`)

// ParseTiming adds up the timings in a program's output.
func ParseTiming(output string) (Timing, error) {
	var total Timing
	matches := timingPattern.FindAllStringSubmatch(output, -1)
	if matches == nil {
		return total, fmt.Errorf("no timing in the output %q", output)
	}
	for _, match := range matches {
		for i, sum := range []*time.Duration{&total.Wall, &total.User, &total.System} {
			d, err := time.ParseDuration(match[1+i] + "s")
			if err != nil {
				return total, err
			}
			*sum += d
		}
	}
	return total, nil
}

// Time runs work and returns the time that this process spent meanwhile.
func Time(work func() error) (Timing, error) {
	userBefore, systemBefore := cpuTime()
	start := time.Now()
	err := work()
	wall := time.Since(start)
	user, system := cpuTime()
	return Timing{Wall: wall, User: user - userBefore, System: system - systemBefore}, err
}
