package loader

import (
	"context"
	"io"
	"strings"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// A JSONLoader writes each row as an object on a line of its own, with the row's keys in the row's order.
// A row that holds a NaN or an infinity fails.
type JSONLoader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	FileOptions[JSONLoader, jsonSyntax]
}

// NDJSON writes a file of JSON lines that appears whole or not at all.
// A path that ends in .gz or .zst is compressed.
func NDJSON(path string) JSONLoader { return newJSON(FilesAt(path), jsonLines) }

// NDJSONTo writes JSON lines to w as they come. It neither flushes nor closes w.
func NDJSONTo(w io.Writer) JSONLoader { return newJSON(FilesTo(w), jsonLines) }

// JSON is like [NDJSON], with the objects in one array.
func JSON(path string) JSONLoader { return newJSON(FilesAt(path), jsonArray) }

// JSONTo is like [NDJSONTo], with the objects in one array.
func JSONTo(w io.Writer) JSONLoader { return newJSON(FilesTo(w), jsonArray) }

func newJSON(files Files, s jsonSyntax) (l JSONLoader) {
	l.Files, l.Format = files, s
	return l
}

func (l JSONLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	return l.Files.prepareText(ctx, l.Format, setup)
}

func (l JSONLoader) String() string { return l.Files.describe(l.Format.name) }

type jsonSyntax struct {
	name          string
	file          frame
	before, after string // each object
}

var (
	jsonLines = jsonSyntax{name: "NDJSON", after: "\n"}
	jsonArray = jsonSyntax{name: "JSON", file: frame{head: "[", joint: ",", tail: "\n]\n"}, before: ",\n"}
)

func (s jsonSyntax) String() string          { return s.name }
func (s jsonSyntax) extension() string       { return "." + strings.ToLower(s.name) }
func (s jsonSyntax) frame(rows.Schema) frame { return s.file }

func (s jsonSyntax) encode(chunk rows.Rows, _ rows.Schema, scratch *rows.Arena, fail rows.Fail) ([]byte, int) {
	objects := format.Objects(scratch, chunk, s.before, s.after, fail)
	if objects.Valid == nil {
		return objects.Data, objects.Len
	}
	return objects.Data, objects.Valid.Count(objects.Len)
}
