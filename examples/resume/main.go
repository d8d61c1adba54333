// Resume shows a job that is killed and goes on. It starts itself as a child that converts
// a file, kills the child half-way, and then runs the same job to its end.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

const (
	total         = 100_000
	childVariable = "RESUME_EXAMPLE_FOLDER"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// convert is the whole job. Nothing in it deals with restarts but the option flow.Job.
func convert(ctx context.Context, dir string, loaded func(rows.Rows) error) (flow.Report, error) {
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(dir, "jobs.db"))
	if err != nil {
		return flow.Report{}, err
	}
	report, err := flow.Extract(extractor.CSV(filepath.Join(dir, "in.csv"))).
		Load(loader.NDJSON(filepath.Join(dir, "out.ndjson"))).
		Load(loader.Func(func(_ context.Context, chunk rows.Rows) error { return loaded(chunk) })).
		Run(ctx, flow.Job(repo, "convert", batch.Params{"day": "2027-01-02"}), flow.ChunkSize(10_000))
	return report, errors.Join(err, repo.Close())
}

func run(ctx context.Context, out io.Writer) (err error) {
	if dir := os.Getenv(childVariable); dir != "" {
		return dieHalfWay(ctx, dir)
	}
	dir, err := os.MkdirTemp("", "resume")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, "in.csv"), []byte("n\n"+strings.Repeat("1\n", total)), 0o600); err != nil {
		return err
	}

	child := exec.CommandContext(ctx, os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), childVariable+"="+dir), os.Stderr
	if child.Run() == nil {
		return errors.New("the child was not killed")
	}

	left := 0
	report, err := convert(ctx, dir, func(chunk rows.Rows) error {
		left += chunk.Len()
		return nil
	})
	if err != nil {
		return err
	}
	lines, err := flow.Extract(extractor.JSON(filepath.Join(dir, "out.ndjson"))).Count(ctx)
	if err == nil {
		_, err = fmt.Fprintf(out, "the second run had %d rows left; %d were read in all, and the file has %d\n", left, report.Counts.Read, lines)
	}
	return err
}

func dieHalfWay(ctx context.Context, dir string) error {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	seen := 0
	_, err = convert(ctx, dir, func(chunk rows.Rows) error {
		if seen += chunk.Len(); seen > total/2 {
			return self.Kill()
		}
		return nil
	})
	return err
}
