package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/bench/dataset"
)

// dataVersion names the folder of cached input. Raise it when the generator's output changes.
const dataVersion = "v1"

// minRows is enough for every filter to keep a row.
const minRows = 100

// A shape is an input: a kind of table, its length, and how it is stored.
type shape struct {
	name  string
	table dataset.Shape
	// scale gives its rows for each row of orders, and makes the files about equally large.
	scale float64
	files int // one unless set
	gzip  bool
}

func (s shape) String() string { return s.name }

func (s shape) rows(ordersRows int) int { return max(minRows, int(s.scale*float64(ordersRows))) }

var orders = shape{name: "orders", table: dataset.Orders, scale: 1}

var shapes = []shape{
	orders,
	{name: "orders-tenth", table: dataset.Orders, scale: 0.1},
	{name: "wide", table: dataset.Wide, scale: 0.05},
	{name: "narrow", table: dataset.Narrow, scale: 4},
	{name: "long-text", table: dataset.LongText, scale: 0.1},
	{name: "non-ascii", table: dataset.NonASCII, scale: 0.8},
	{name: "nulls", table: dataset.Sparse, scale: 0.4},
	{name: "floats", table: dataset.Floats, scale: 0.6},
	{name: "nested", table: dataset.Nested, scale: 0.5},
	{name: "distinct-keys", table: dataset.Keys, scale: 2},
	{name: "gzip", table: dataset.Orders, scale: 1, gzip: true},
	{name: "small-files", table: dataset.Orders, scale: 0.2, files: 1000},
	{name: "100-rows", table: dataset.Orders},
}

// input returns the path or glob of the shape's files, which it generates under data once.
func (s shape) input(ctx context.Context, data string, format dataset.Format, rows int) (string, error) {
	dir := filepath.Join(data, dataVersion, fmt.Sprintf("%s-%d-%s", s.name, rows, format))
	_, err := os.Stat(dir)
	if errors.Is(err, os.ErrNotExist) {
		err = s.generate(ctx, dir, format, rows)
	}
	if s.files > 1 {
		return filepath.Join(dir, "*"+s.extension(format)), err
	}
	return filepath.Join(dir, s.fileName(0, format)), err
}

func (s shape) extension(format dataset.Format) string {
	if s.gzip {
		return "." + string(format) + ".gz"
	}
	return "." + string(format)
}

func (s shape) fileName(part int, format dataset.Format) string {
	return fmt.Sprintf("%04d%s", part, s.extension(format))
}

// generate makes dir appear only once it is whole.
func (s shape) generate(ctx context.Context, dir string, format dataset.Format, rows int) (err error) {
	if rows >= 100_000 {
		log.Printf("generating %s", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	staged, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(staged)) }()

	files := max(1, min(s.files, rows))
	for part := range files {
		first, end := rows*part/files, rows*(part+1)/files
		if err := errors.Join(ctx.Err(), s.writeFile(filepath.Join(staged, s.fileName(part, format)), format, first, end-first)); err != nil {
			return err
		}
	}
	return os.Rename(staged, dir)
}

func (s shape) writeFile(path string, format dataset.Format, first, n int) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if s.gzip {
		zipped := gzip.NewWriter(file)
		return errors.Join(s.table.Write(zipped, format, first, n), zipped.Close())
	}
	return s.table.Write(file, format, first, n)
}

// warm reads the files, so that the first program does not pay for the disk alone.
func warm(glob string) error {
	paths, err := filepath.Glob(glob)
	if err != nil {
		return err
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
