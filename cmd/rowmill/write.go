package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// writeFlags declares the flags for OUT.
func writeFlags(cmd *cobra.Command, f *flags) {
	f.text("to", "the `format` of OUT, if its extension does not tell")
	f.toggle("append", "add the rows to those that OUT has")
	f.toggle("replace", "replace the rows that OUT has; the default for files")
	f.names("upsert", "table, index: insert or update by these key `columns`")
	f.toggle("fail-if-exists", "leave an OUT that exists alone; the default for tables and indices")
	f.toggle("add-columns", "table: add the columns that it lacks")
	f.names("partition-by", "make OUT a folder, with key=value folders for these `columns`")
	f.large("max-rows", "make OUT a folder, of files with at most `n` rows")
	f.large("max-bytes", "make OUT a folder, of files with about `n` bytes")
	f.text("compression", "parquet, avro, arrow: the `codec`, such as zstd or none")
	f.text("out-separator", "csv: write this `character` between fields")
	f.toggle("out-no-header", "csv, xlsx: write no header")
	f.toggle("crlf", `csv, txt: end lines with \r\n`)
	f.toggle("for-spreadsheet", "csv: write a byte-order mark, and disarm formulas")
	f.text("out-sheet", "xlsx: the `name` of the sheet to write")
	completeFormats(cmd, "to")
	cmd.MarkFlagsMutuallyExclusive("append", "replace", "upsert", "fail-if-exists")
}

type fileLoader[L any] interface {
	Store(storage.Store) L
	PartitionBy(...string) L
	MaxRows(int64) L
	MaxBytes(int64) L
	Append() L
	FailIfExists() L
}

// writer makes a loader, with the options that all formats share.
func writer[L fileLoader[L]](f *flags, out files, atPath func(string) L, to func(io.Writer) L) L {
	if out.stdout != nil {
		return to(out.stdout)
	}
	l := atPath(out.path).Store(out.store)
	withAll(f, "partition-by", &l, L.PartitionBy)
	with(f, "max-rows", &l, L.MaxRows)
	with(f, "max-bytes", &l, L.MaxBytes)
	turnOn(f, "append", &l, L.Append)
	turnOn(f, "fail-if-exists", &l, L.FailIfExists)
	f.on("replace") // the default
	return l
}

func withCodec[L, C any](f *flags, to *L, option func(L, C) L, codecs map[string]C) {
	with(f, "compression", to, func(l L, name string) L {
		codec, ok := codecs[name]
		if !ok {
			f.refuse("--compression is %q, and must be one of %s", name, strings.Join(slices.Sorted(maps.Keys(codecs)), ", "))
		}
		return option(l, codec)
	})
}

func writeCSV(separator rune) func(*flags, files) loader.Loader {
	return func(f *flags, out files) loader.Loader {
		l := writer(f, out, loader.CSV, loader.CSVTo).Separator(separator)
		withSeparator(f, "out-separator", &l, loader.CSVLoader.Separator)
		turnOn(f, "out-no-header", &l, loader.CSVLoader.NoHeader)
		turnOn(f, "crlf", &l, loader.CSVLoader.CRLF)
		turnOn(f, "for-spreadsheet", &l, loader.CSVLoader.ForSpreadsheet)
		return l
	}
}

func writeJSON(atPath func(string) loader.JSONLoader, to func(io.Writer) loader.JSONLoader) func(*flags, files) loader.Loader {
	return func(f *flags, out files) loader.Loader { return writer(f, out, atPath, to) }
}

func writeText(f *flags, out files) loader.Loader {
	l := writer(f, out, loader.Text, loader.TextTo)
	turnOn(f, "crlf", &l, loader.TextLoader.CRLF)
	return l
}

func writeMarkdown(f *flags, out files) loader.Loader {
	return pageWriter(f, out, loader.Markdown, loader.MarkdownTo)
}

func writeHTML(f *flags, out files) loader.Loader {
	return pageWriter(f, out, loader.HTML, loader.HTMLTo)
}

// pageWriter is writer for a format that is always one whole file.
func pageWriter[L interface{ Store(storage.Store) L }](f *flags, out files, atPath func(string) L, to func(io.Writer) L) L {
	if out.stdout != nil {
		return to(out.stdout)
	}
	f.on("replace") // the default
	return atPath(out.path).Store(out.store)
}

func writeParquet(f *flags, out files) loader.Loader {
	l := writer(f, out, parquet.Write, parquet.WriteTo)
	withCodec(f, &l, parquet.Loader.Compression, map[string]parquet.Codec{
		"none": parquet.Uncompressed, "snappy": parquet.Snappy, "zstd": parquet.Zstd, "gzip": parquet.Gzip,
	})
	return l
}

func writeArrow(f *flags, out files) loader.Loader { return arrowLoader(f, out) }

func writeArrowStream(f *flags, out files) loader.Loader { return arrowLoader(f, out).Stream() }

func arrowLoader(f *flags, out files) arrow.Loader {
	l := writer(f, out, arrow.Write, arrow.WriteTo)
	withCodec(f, &l, arrow.Loader.Compression, map[string]arrow.Codec{"none": arrow.Uncompressed, "lz4": arrow.LZ4, "zstd": arrow.Zstd})
	return l
}

func writeAvro(f *flags, out files) loader.Loader {
	l := writer(f, out, avro.Write, avro.WriteTo)
	withCodec(f, &l, avro.Loader.Compression, map[string]avro.Codec{
		"none": avro.Uncompressed, "snappy": avro.Snappy, "zstd": avro.Zstd, "deflate": avro.Deflate,
	})
	return l
}

func writeExcel(f *flags, out files) loader.Loader {
	l := writer(f, out, excel.Write, excel.WriteTo)
	with(f, "out-sheet", &l, excel.Loader.Sheet)
	turnOn(f, "out-no-header", &l, excel.Loader.NoHeader)
	return l
}

func writeXML(f *flags, out files) loader.Loader {
	l := writer(f, out, xml.Write, xml.WriteTo)
	withNamespaces(f, &l, xml.Loader.Namespace)
	return l
}
