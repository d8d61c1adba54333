package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/storage"
)

// readFlags declares the flags of every command that has an IN.
func readFlags(cmd *cobra.Command) *flags {
	f := newFlags(cmd)
	f.text("from", "the `format` of IN, if its extension does not tell")
	f.names("select", "keep these `columns`, in this order")
	f.names("drop", "leave out these `columns`")
	f.number("limit", "take only the first `n` rows")
	f.text("query", "the `text` of an SQL query, or the JSON body of a search")
	f.repeated("type", "declare a `column=type`, such as zip=string or 'price=decimal(10,2)'; may be repeated")
	f.text("file-column", "add a `column` with the path of each row's file")
	f.text("encoding", "csv, txt: the `name` of the encoding, such as windows-1252")
	f.text("separator", "csv: the `character` between fields, or tab")
	f.toggle("no-header", "csv, xlsx: the first line is data")
	f.number("skip", "csv, xlsx: pass over `n` lines above the header")
	f.number("skip-below-header", "csv: pass over `n` records below the header")
	f.repeated("skip-prefix", "csv: pass over records that start with this `text`; may be repeated")
	f.toggle("skip-empty-rows", "csv: pass over lines of only separators, or with =false keep them")
	f.toggle("all-text", "csv, xlsx: read every column that has no --type as text")
	f.toggle("day-first", "csv: 01/02/2027 is in February")
	f.toggle("month-first", "csv: 01/02/2027 is in January")
	f.toggle("decimal-comma", "csv: 1,234 is a fraction")
	f.toggle("decimal-point", "csv: 1,234 is a whole number")
	f.toggle("ragged", "csv: read missing fields as null")
	f.toggle("no-quotes", "csv: quotes are plain text")
	f.repeated("null-words", "csv: read this `text` as null; may be repeated")
	f.toggle("quoted-nulls", `csv: "" is null, and not the empty string`)
	f.toggle("trim", "csv: drop the spaces around fields, or with =false keep them")
	f.number("max-record-size", "csv, json, xml, txt: the most `bytes` in a record")
	f.text("pointer", "json: the rows are under this `pointer`, such as /data")
	f.text("sheet", "xlsx: the `name` of the sheet")
	f.number("sheet-number", "xlsx: the `number` of the sheet, from 1")
	f.toggle("fill-merged", "xlsx: repeat the value of merged cells")
	f.toggle("errors-as-null", "xlsx: read #N/A and the like as null")
	f.large("max-workbook-size", "xlsx: the most `bytes` that the workbook may decompress to")
	f.text("elements", "xml: the `path` of the rows, such as item or /rss/*/item")
	f.toggle("allow-empty", "xml: --elements may match nothing")
	f.names("lists", "xml: these `elements` are lists, even where there is only one")
	f.repeated("namespace", "xml: bind a `prefix=uri`; may be repeated")
	f.toggle("int96-nanos", "parquet: read INT96 timestamps to the nanosecond")
	f.toggle("typed", "index: type the columns by the mapping")
	f.names("metadata", "index: add these `columns`, such as _id")
	f.text("by-key", "index: the `field` by which --resume goes on after a long pause")
	f.text("ca-cert", "index: trust the certificates in this PEM `file`")
	completeFormats(cmd, "from")
	cmd.MarkFlagsMutuallyExclusive("day-first", "month-first")
	cmd.MarkFlagsMutuallyExclusive("decimal-comma", "decimal-point")
	cmd.MarkFlagsMutuallyExclusive("sheet", "sheet-number")
	return f
}

type fileExtractor[E any] interface {
	Store(storage.Store) E
	FileColumn(string) E
}

// reader makes an extractor, with the options that all formats share.
func reader[E fileExtractor[E]](f *flags, in files, atPath func(string) E, from func(io.Reader) E) E {
	if in.stdin != nil {
		return from(in.stdin)
	}
	e := atPath(in.path).Store(in.store)
	with(f, "file-column", &e, E.FileColumn)
	return e
}

func readCSV(f *flags, in files) extractor.Extractor {
	type csv = extractor.CSVExtractor
	e := reader(f, in, extractor.CSV, extractor.CSVFrom)
	withTypes(f, &e, csv.Schema)
	withSeparator(f, "separator", &e, csv.Separator)
	with(f, "encoding", &e, csv.Encoding)
	with(f, "skip", &e, csv.Skip)
	with(f, "skip-below-header", &e, csv.SkipBelowHeader)
	withAll(f, "skip-prefix", &e, csv.SkipPrefix)
	with(f, "skip-empty-rows", &e, csv.SkipEmptyRows)
	withAll(f, "null-words", &e, csv.NullWords)
	turnOn(f, "quoted-nulls", &e, csv.QuotedNulls)
	with(f, "trim", &e, csv.Trim)
	with(f, "max-record-size", &e, csv.MaxRecordSize)
	turnOn(f, "no-header", &e, csv.NoHeader)
	turnOn(f, "all-text", &e, csv.AllText)
	turnOn(f, "day-first", &e, csv.DayFirst)
	turnOn(f, "month-first", &e, csv.MonthFirst)
	turnOn(f, "decimal-comma", &e, csv.DecimalComma)
	turnOn(f, "decimal-point", &e, csv.DecimalPoint)
	turnOn(f, "ragged", &e, csv.Ragged)
	turnOn(f, "no-quotes", &e, csv.NoQuotes)
	return e
}

func readJSON(f *flags, in files) extractor.Extractor {
	e := reader(f, in, extractor.JSON, extractor.JSONFrom)
	withTypes(f, &e, extractor.JSONExtractor.Schema)
	with(f, "pointer", &e, extractor.JSONExtractor.Pointer)
	with(f, "max-record-size", &e, extractor.JSONExtractor.MaxRecordSize)
	return e
}

func readText(f *flags, in files) extractor.Extractor {
	e := reader(f, in, extractor.Text, extractor.TextFrom)
	with(f, "encoding", &e, extractor.TextExtractor.Encoding)
	with(f, "max-record-size", &e, extractor.TextExtractor.MaxRecordSize)
	return e
}

func readParquet(f *flags, in files) extractor.Extractor {
	e := reader(f, in, parquet.Read, parquet.ReadFrom)
	turnOn(f, "int96-nanos", &e, parquet.Extractor.Int96Nanos)
	return e
}

func readArrow(f *flags, in files) extractor.Extractor {
	return reader(f, in, arrow.Read, arrow.ReadFrom)
}

func readAvro(f *flags, in files) extractor.Extractor { return reader(f, in, avro.Read, avro.ReadFrom) }

func readExcel(f *flags, in files) extractor.Extractor {
	e := reader(f, in, excel.Read, excel.ReadFrom)
	withTypes(f, &e, excel.Extractor.Schema)
	with(f, "sheet", &e, excel.Extractor.Sheet)
	with(f, "sheet-number", &e, excel.Extractor.SheetNumber)
	with(f, "skip", &e, excel.Extractor.Skip)
	with(f, "max-workbook-size", &e, excel.Extractor.MaxWorkbookSize)
	turnOn(f, "no-header", &e, excel.Extractor.NoHeader)
	turnOn(f, "all-text", &e, excel.Extractor.AllText)
	turnOn(f, "fill-merged", &e, excel.Extractor.FillMerged)
	turnOn(f, "errors-as-null", &e, excel.Extractor.ErrorsAsNull)
	return e
}

func readXML(f *flags, in files) extractor.Extractor {
	e := reader(f, in, xml.Read, xml.ReadFrom)
	withTypes(f, &e, xml.Extractor.Schema)
	withNamespaces(f, &e, xml.Extractor.Namespace)
	with(f, "elements", &e, xml.Extractor.Elements)
	withAll(f, "lists", &e, xml.Extractor.Lists)
	with(f, "max-record-size", &e, xml.Extractor.MaxRecordSize)
	turnOn(f, "allow-empty", &e, xml.Extractor.AllowEmpty)
	return e
}
