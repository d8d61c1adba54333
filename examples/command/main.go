// Command runs programs as steps, and takes a different way through the job by an exit status.
// It needs only the go command.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
)

func main() {
	// The output is saved with the step, so that later steps have it after a restart too.
	setting := batch.Command("go", "env", "GOOS").Env("GOOS=plan9").Capture("os", 100).Timeout(time.Minute)

	// A status other than 0 would fail the step. MapExit makes it an exit code instead.
	probe := batch.Command("go", "help", "teleport").MapExit(func(status int) (string, error) {
		if status != 0 {
			return "MISSING", nil
		}
		return "FOUND", nil
	})

	report := batch.NewStep("report", func(_ context.Context, e *batch.StepExecution) error {
		fmt.Println("no teleport on", strings.TrimSpace(e.Sibling("setting").Context.String("os")))
		return nil
	})

	job := batch.NewJob("travel",
		batch.TaskletStep("setting", setting),
		batch.TaskletStep("probe", probe),
		batch.TaskletStep("teleport", batch.Command("go", "teleport")),
		report,
	).On("probe", "FOUND", batch.Next()).
		On("probe", "MISSING", batch.GoTo("report")).
		On("teleport", "COMPLETED", batch.End())

	run, err := job.Run(context.Background(), batch.InMemory(), nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range run.Steps {
		fmt.Println(step.Name, step.ExitCode)
	}
}
