package sqlite_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
)

func ExampleOpenRepository() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	repo, err := sqlite.OpenRepository(ctx, filepath.Join(dir, "jobs.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = repo.Close() }()

	job := batch.NewJob("nightly", batch.NewStep("work", func(context.Context, *batch.StepExecution) error { return nil }))
	for _, day := range []string{"2027-01-02", "2027-01-02", "2027-01-03"} {
		_, err := job.Run(ctx, repo, batch.Params{"day": day})
		fmt.Println(day, "was done already:", errors.Is(err, batch.ErrAlreadyComplete))
	}
	// Output:
	// 2027-01-02 was done already: false
	// 2027-01-02 was done already: true
	// 2027-01-03 was done already: false
}
