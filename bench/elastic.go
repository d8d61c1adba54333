package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice"
)

var (
	ndjsonToIndex = indexWorkload("ndjson-to-index", "import", searchPeer("esutil.BulkIndexer", "esutil"))
	indexToNDJSON = indexWorkload("index-to-ndjson", "export")
	indexToIndex  = indexWorkload("index-to-index", "copy")
)

// indexWorkload runs on a tenth of the orders, and on 200,000 at most, since the server indexes far more slowly than files are read.
func indexWorkload(name, task string, others ...entrant) workload {
	w := workload{
		name: name, from: ndjson, to: ndjson, shape: "orders-tenth", mostRows: 2_000_000, anyOrder: true, output: unchanged,
		entrants: append([]entrant{runner("Rowmill", task+" index"), searchPeer("ready-made requests", task)}, others...),
	}
	if hasNPM() {
		w.entrants = append(w.entrants, elasticdump(task, false), elasticdump(task, true))
	}
	w.before = func(ctx context.Context, a *arena, j *job.Job) error {
		first := j.Database == ""
		if err := a.search.start(ctx, j); err != nil {
			return err
		}
		if first && !hasNPM() {
			log.Printf("%s: elasticdump is left out, since npm is not on PATH", name)
		}
		if first { // it warms the server up as well
			if err := errors.Join(makeIndex(ctx, *j, job.SourceIndex), a.untimed(ctx, runner("", "fill source index"), *j)); err != nil {
				return err
			}
		}
		return makeIndex(ctx, *j, job.TargetIndex)
	}
	if task != "export" {
		w.after = func(ctx context.Context, a *arena, j job.Job) error {
			_, err := j.Ask(ctx, http.MethodPost, "/"+job.TargetIndex+"/_refresh", "")
			return errors.Join(err, a.untimed(ctx, runner("", "export target index"), j))
		}
	}
	return w
}

// A searchServer is started when a contest first needs it.
type searchServer struct {
	url  string
	stop func() error
}

func (s *searchServer) start(ctx context.Context, j *job.Job) (err error) {
	if s.stop == nil {
		s.url, s.stop, err = testservice.StartElastic(ctx, os.Stderr)
	}
	j.Database = s.url
	return err
}

func (s *searchServer) close() error {
	if s.stop == nil {
		return nil
	}
	return errors.Join(dropIndex(context.Background(), job.Job{Database: s.url}, job.SourceIndex+","+job.TargetIndex), s.stop())
}

func dropIndex(ctx context.Context, j job.Job, index string) error {
	_, err := j.Ask(ctx, http.MethodDelete, "/"+index+"?ignore_unavailable=true", "")
	return err
}

var fieldTypes = map[dataset.Kind]string{
	dataset.Int: "long", dataset.Float: "double", dataset.Bool: "boolean", dataset.Text: "keyword", dataset.Time: "date",
}

func makeIndex(ctx context.Context, j job.Job, index string) error {
	if err := dropIndex(ctx, j, index); err != nil {
		return err
	}
	fields := mapJoin(j.Columns, func(c dataset.Column) string { return fmt.Sprintf(`%q:{"type":%q}`, c.Name, fieldTypes[c.Kind]) })
	_, err := j.Ask(ctx, http.MethodPut, "/"+index,
		`{"settings":{"number_of_shards":2,"number_of_replicas":0,"refresh_interval":"-1"},"mappings":{"properties":{`+fields+`}}}`)
	return err
}
