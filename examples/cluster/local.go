package main

import (
	"context"
	"errors"
	"os"

	"github.com/rowmill/rowmill/internal/testservice"
)

const (
	temporalVariable = "ROWMILL_TEMPORAL_ADDRESS"
	postgresVariable = "ROWMILL_POSTGRES_URL"
	workerVariable   = "ROWMILL_EXAMPLE_WORKER" // holds the shared folder
)

// onLocalCluster stands in for a deployment: two servers, a shared folder, and copies of this program as workers.
func onLocalCluster(ctx context.Context, workers int, launch func(shared string) error) (err error) {
	shared, err := os.MkdirTemp("", "rowmill-cluster-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(shared)) }()
	return testservice.WithCluster(ctx, os.Stderr, func() error {
		return testservice.WithCopies(ctx, workers, workerVariable+"="+shared, func() error { return launch(shared) })
	})
}
