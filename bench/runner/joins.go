package main

import (
	"context"

	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/flow"
)

// joinOn joins on one of the two columns that both sides have, and drops the customers' copy of the other.
func joinOn(key, other string) task {
	return func(ctx context.Context, j job.Job) error {
		_, err := source(j).Join(source(*j.Other).Drop(other), flow.On(key)).Load(target(j)).Run(ctx)
		return err
	}
}
