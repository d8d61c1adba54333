package main

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/flow"
)

func onPostgres(build func(*pgxpool.Pool, job.Job) flow.Flow) task {
	return func(ctx context.Context, j job.Job) error {
		pool, err := pgxpool.New(ctx, j.Database)
		if err != nil {
			return err
		}
		defer pool.Close()
		_, err = build(pool, j).Run(ctx)
		return err
	}
}

func loadPostgres(pool *pgxpool.Pool, j job.Job) flow.Flow {
	return source(j).Load(postgres.Write(pool, "orders"))
}

func exportPostgres(pool *pgxpool.Pool, j job.Job) flow.Flow {
	return flow.Extract(postgres.Read(pool, "orders")).Load(target(j))
}
