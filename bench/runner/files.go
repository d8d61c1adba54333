package main

import (
	"context"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

var extractors = map[dataset.Format]func(job.Job) extractor.Extractor{
	dataset.CSV:        func(j job.Job) extractor.Extractor { return extractor.CSV(j.Input) },
	dataset.Parquet:    func(j job.Job) extractor.Extractor { return parquet.Read(j.Input) },
	dataset.Arrow:      func(j job.Job) extractor.Extractor { return arrow.Read(j.Input) },
	dataset.Avro:       func(j job.Job) extractor.Extractor { return avro.Read(j.Input) },
	dataset.Excel:      func(j job.Job) extractor.Extractor { return excel.Read(j.Input) },
	dataset.XML:        func(j job.Job) extractor.Extractor { return xml.Read(j.Input) },
	dataset.FixedWidth: func(j job.Job) extractor.Extractor { return withColumns(extractor.FixedWidth(j.Input), j) },
}

var loaders = map[dataset.Format]func(job.Job) loader.Loader{
	dataset.CSV:        func(j job.Job) loader.Loader { return loader.CSV(j.Output) },
	dataset.Parquet:    func(j job.Job) loader.Loader { return parquet.Write(j.Output) },
	dataset.Arrow:      func(j job.Job) loader.Loader { return arrow.Write(j.Output) },
	dataset.Avro:       func(j job.Job) loader.Loader { return avro.Write(j.Output) },
	dataset.Excel:      func(j job.Job) loader.Loader { return excel.Write(j.Output) },
	dataset.XML:        func(j job.Job) loader.Loader { return xml.Write(j.Output) },
	dataset.FixedWidth: func(j job.Job) loader.Loader { return withColumns(loader.FixedWidth(j.Output), j) },
}

// source takes any other format for JSON, as target does.
func source(j job.Job) flow.Flow {
	if read, ok := extractors[j.From]; ok {
		return flow.Extract(read(j))
	}
	return flow.Extract(extractor.JSON(j.Input))
}

func target(j job.Job) loader.Loader {
	if write, ok := loaders[j.To]; ok {
		return write(j)
	}
	return loader.NDJSON(j.Output)
}

// between makes a task of what a flow does between the job's input and its output.
func between(transform func(flow.Flow) flow.Flow) task {
	return func(ctx context.Context, j job.Job) error {
		_, err := transform(source(j)).Load(target(j)).Run(ctx)
		return err
	}
}

// widths are those of the orders' columns in fixed-width text.
var widths = []int{9, 7, 21, 9, 3, 23, 7, 3, 6, 80}

func withColumns[T interface{ Column(string, int) T }](fixed T, j job.Job) T {
	for k, c := range j.Columns {
		fixed = fixed.Column(c.Name, widths[k])
	}
	return fixed
}
