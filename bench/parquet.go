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

const parquet = dataset.Parquet

var (
	parquetToNDJSON = workload{
		name: "parquet-to-ndjson", from: parquet, to: ndjson, output: unchanged,
		entrants: againstPeers("copy", func(j job.Job) string { return "SELECT * FROM " + scanSQL(j) }),
	}
	csvToParquet = workload{name: "csv-to-parquet", from: csv, to: parquet, output: withTotal, entrants: againstPeers("convert", convertSQL)}
	parquetJoin  = inParquet(joinWorkload("parquet-join", "customer_id"), orders.name)
	parquetSort  = inParquet(sortWorkload("sort", ""), orders.name).named("parquet-sort")
	parquetGroup = inParquet(groupWorkload("parquet-group", dataset.Column{Name: "key", Kind: dataset.Text}), "distinct-keys")
)

func inParquet(w workload, shape string) workload {
	w.from, w.to, w.shape = parquet, parquet, shape
	return w
}

func (w workload) named(name string) workload {
	w.name = name
	return w
}

// input returns the contest's input. DuckDB writes the Parquet, so that Rowmill reads no encoding of its own choice.
func (a *arena) input(ctx context.Context, c contest) (string, error) {
	if _, byPeer := formatPeers[c.workload.from]; byPeer {
		return a.inputByPeer(ctx, c)
	}
	if c.workload.from != parquet {
		return c.shape.input(ctx, a.data, c.workload.from, c.rows)
	}
	path := filepath.Join(a.data, dataVersion, fmt.Sprintf("%s-%d.parquet", c.shape, c.rows))
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return path, err
	}
	text, err := c.shape.input(ctx, a.data, csv, c.rows)
	if err != nil {
		return "", err
	}
	staged := job.Job{To: parquet, Output: filepath.Join(a.scratch, "input.parquet")}
	typed := fmt.Sprintf("FROM read_csv(%s, %s, columns = %s)", quote(text), csvDialect, columnTypes(c.shape.table.Columns, sqlType))
	if _, err := output(a.sql(ctx, copySQL(typed, staged))); err != nil {
		return "", err
	}
	return path, os.Rename(staged.Output, path)
}
