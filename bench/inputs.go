package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// input returns the contest's input. A peer makes it from CSV if the generator lacks its format,
// so that Rowmill reads no encoding of its own choice.
func (a *arena) input(ctx context.Context, c contest) (string, error) {
	format := c.workload.from
	if format == csv || format == ndjson {
		return c.shape.input(ctx, a.data, format, c.rows)
	}
	path := filepath.Join(a.data, dataVersion, fmt.Sprintf("%s-%d.%s", c.shape, c.rows, format))
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return path, err
	}
	text, err := c.shape.input(ctx, a.data, csv, c.rows)
	if err != nil {
		return "", err
	}
	return path, a.copyBy(ctx, writerOf(format), job.Job{From: csv, To: format, Input: text, Columns: c.shape.table.Columns}, path)
}

func writerOf(format dataset.Format) entrant {
	switch format {
	case parquet:
		return duckDB(func(j job.Job) string {
			return fmt.Sprintf("FROM read_csv(%s, %s, columns = %s)", quote(j.Input), csvDialect, columnTypes(j.Columns, sqlType))
		})
	case dataset.Avro:
		return runner("hamba/avro", "avro input")
	}
	return formatPeers[format]
}
