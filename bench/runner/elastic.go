package main

import (
	"context"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/flow"
)

func onElastic(build func(*elastic.Client, job.Job) flow.Flow) task {
	return func(ctx context.Context, j job.Job) error {
		es, err := elastic.Connect(ctx, j.Database)
		if err != nil {
			return err
		}
		defer es.Close()
		_, err = build(es, j).Run(ctx)
		return err
	}
}

func loadIndex(index string) func(*elastic.Client, job.Job) flow.Flow {
	return func(es *elastic.Client, j job.Job) flow.Flow {
		return source(j).Load(elastic.BulkIndex(es, index).ID(elastic.EntryID("order_id")))
	}
}

func exportIndex(index string) func(*elastic.Client, job.Job) flow.Flow {
	return func(es *elastic.Client, j job.Job) flow.Flow {
		return flow.Extract(elastic.Search(es, index)).Rows(elastic.HitsToRows()).Load(target(j))
	}
}

func copyIndex(es *elastic.Client, _ job.Job) flow.Flow {
	return elastic.Copy(elastic.Search(es, job.SourceIndex), elastic.BulkIndex(es, job.TargetIndex))
}
