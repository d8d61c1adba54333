// Package htmlreport writes what a repository holds of a job's instance as one HTML page, with
// no scripts and nothing to fetch: its executions, errors and counts, and a timeline of every
// start of every step and partition. It shows the job's parameters, but no execution context.
package htmlreport

import (
	"context"
	_ "embed"
	"html/template"
	"io"
	"sync"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/human"
)

//go:embed page.html
var source string

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"count": human.Count, "duration": duration, "moment": moment,
	}).Parse(source))
})

type page struct {
	Last       batch.Execution
	Executions []batch.Execution
	Timeline   timeline
}

// Write writes the page of the instance whose ID starts with id, such as [batch.Execution.InstanceID].
// The instance may be running.
func Write(ctx context.Context, w io.Writer, repo batch.Repository, id string) error {
	executions, err := batch.Executions(ctx, repo, id)
	if err != nil {
		return err
	}
	last := executions[len(executions)-1]
	starts, err := batch.Starts(ctx, repo, last.InstanceID)
	if err != nil {
		return err
	}
	return pageTemplate().Execute(w, page{last, executions, newTimeline(starts, last, time.Now())})
}

func duration(d time.Duration) string {
	if d <= 0 {
		return ""
	}
	return human.Duration(d)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}
