package avro

import (
	"context"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A Loader writes an Avro container file.
type Loader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	loader.FileOptions[Loader, Codec]
}

// Write writes a file that appears whole or not at all. Rows that differ in keys or types give
// a file with every column, each of a type that holds all its values, or else of JSON.
func Write(path string) (l Loader) {
	l.Files, l.Format = loader.FilesAt(path), Snappy
	return l
}

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.Files = loader.FilesTo(w)
	return l
}

// Compression sets the codec. The default is [Snappy].
func (l Loader) Compression(codec Codec) Loader {
	l.Format = codec
	return l
}

func (l Loader) String() string { return "Avro(" + l.Files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	if compressors[l.Format] == nil {
		return nil, fmt.Errorf("the codec %q cannot be written", l.Format)
	}
	return l.Files.Prepare(ctx, setup, blockfile.File(".avro", fileFormat{codec: l.Format}))
}

type fileFormat struct {
	blockfile.NoSummary
	codec Codec
}

func (f fileFormat) String() string             { return fmt.Sprintf("Avro (%s)", f.codec) }
func (fileFormat) Needs() (columns, types bool) { return true, true }

func (fileFormat) Check(columns []entry.Field, count int64) error {
	if len(columns) == 0 && count > 0 {
		return variants.ErrNoColumns
	}
	return nil
}

func (f fileFormat) Encode(a *rows.Arena, chunk rows.Rows, columns []entry.Field, fail rows.Fail) ([]byte, int, blockfile.NoSummary) {
	data, n := encodeBlocks(a, chunk, columns, f.codec, fail)
	return data, n, blockfile.NoSummary{}
}

func (f fileFormat) Wrap(w io.Writer, columns []entry.Field, _ blockfile.Total[blockfile.NoSummary], blocks func(io.Writer) error) error {
	schema, err := schemaJSON(columns)
	if err == nil {
		_, err = w.Write(header(schema, f.codec))
	}
	if err != nil {
		return err
	}
	return blocks(w)
}
