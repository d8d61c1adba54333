package loader

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A JSONLoader writes each row as an object on a line of its own, with the row's keys in the row's order.
// A row that holds a NaN or an infinity fails.
type JSONLoader struct {
	to     destination
	syntax jsonSyntax
}

// NDJSON writes a file of JSON lines that appears whole or not at all.
// A path that ends in .gz or .zst is compressed.
func NDJSON(path string) JSONLoader { return JSONLoader{toFile(path), jsonLines} }

// NDJSONTo writes JSON lines to w as they come. It neither flushes nor closes w.
func NDJSONTo(w io.Writer) JSONLoader { return JSONLoader{toStream(w), jsonLines} }

// JSON is like [NDJSON], with the objects in one array.
func JSON(path string) JSONLoader { return JSONLoader{toFile(path), jsonArray} }

// JSONTo is like [NDJSONTo], with the objects in one array.
func JSONTo(w io.Writer) JSONLoader { return JSONLoader{toStream(w), jsonArray} }

// Store sets where the path is. The default is [storage.Local].
func (l JSONLoader) Store(s storage.Store) JSONLoader {
	l.to.Store = s
	return l
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (l JSONLoader) PartitionBy(columns ...string) JSONLoader {
	l.to.PartitionBy = slices.Clone(columns)
	return l
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (l JSONLoader) MaxRows(n int64) JSONLoader {
	l.to.MaxRows = n
	return l
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (l JSONLoader) MaxBytes(n int64) JSONLoader {
	l.to.MaxBytes = n
	return l
}

// Append adds the rows to those that are there.
func (l JSONLoader) Append() JSONLoader {
	l.to.Mode = Append
	return l
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (l JSONLoader) FailIfExists() JSONLoader {
	l.to.Mode = FailIfExists
	return l
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (l JSONLoader) ReplaceKeys() JSONLoader {
	l.to.Mode = ReplaceKeys
	return l
}

func (l JSONLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	return l.to.prepare(ctx, l.syntax, setup)
}

func (l JSONLoader) Traits() Traits { return l.to.Traits() }
func (l JSONLoader) String() string { return l.to.describe(l.syntax.name) }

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
