package avro

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes an Avro container file.
type Loader struct {
	files loader.Files
	codec Codec
}

// Write writes a file that appears whole or not at all. Rows that differ in keys or types give
// a file with every column, each of a type that holds all its values, or else of JSON.
func Write(path string) Loader { return Loader{loader.FilesAt(path), Snappy} }

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.files = loader.FilesTo(w)
	return l
}

// Compression sets the codec. The default is [Snappy].
func (l Loader) Compression(codec Codec) Loader {
	l.codec = codec
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l Loader) Store(s storage.Store) Loader {
	l.files.Store = s
	return l
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (l Loader) PartitionBy(columns ...string) Loader {
	l.files.PartitionBy = slices.Clone(columns)
	return l
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (l Loader) MaxRows(n int64) Loader {
	l.files.MaxRows = n
	return l
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (l Loader) MaxBytes(n int64) Loader {
	l.files.MaxBytes = n
	return l
}

// Append makes the path a folder, and adds files to those that are there.
func (l Loader) Append() Loader {
	l.files.Mode = loader.Append
	return l
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (l Loader) FailIfExists() Loader {
	l.files.Mode = loader.FailIfExists
	return l
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (l Loader) ReplaceKeys() Loader {
	l.files.Mode = loader.ReplaceKeys
	return l
}

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits { return l.files.Traits() }

func (l Loader) String() string { return "Avro(" + l.files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if compressors[l.codec] == nil {
		return nil, fmt.Errorf("the codec %q cannot be written", l.codec)
	}
	return l.files.Prepare(ctx, setup, blockfile.File(".avro", fileFormat{l.codec}))
}

type fileFormat struct{ codec Codec }

type none = struct{}

func (f fileFormat) String() string             { return fmt.Sprintf("Avro (%s)", f.codec) }
func (fileFormat) Needs() (columns, types bool) { return true, true }
func (fileFormat) Join(none, none) none         { return none{} }

func (fileFormat) Check(columns []entry.Field, count int64) error {
	if len(columns) == 0 && count > 0 {
		return blockfile.ErrNoColumns
	}
	return nil
}

func (f fileFormat) Encode(a *rows.Arena, chunk rows.Rows, columns []entry.Field, fail rows.Fail) ([]byte, int, none) {
	data, n := encodeBlocks(a, chunk, columns, f.codec, fail)
	return data, n, none{}
}

func (f fileFormat) Wrap(w io.Writer, columns []entry.Field, _ blockfile.Total[none], blocks func(io.Writer) error) error {
	schema, err := schemaJSON(columns)
	if err == nil {
		_, err = w.Write(header(schema, f.codec))
	}
	if err != nil {
		return err
	}
	return blocks(w)
}
