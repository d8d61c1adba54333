package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes a Parquet file.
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

func (l Loader) String() string { return "Parquet(" + l.Files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	codec, known := writtenCodecs[l.Format]
	switch {
	case !known:
		return nil, fmt.Errorf("there is no codec %q", l.Format)
	case storage.Compressed(l.Files.Path):
		return nil, errors.New("a Parquet file is compressed inside: drop the last extension, and call Compression")
	}
	return l.Files.Prepare(ctx, setup, loader.FileFormat{
		Extension: ".parquet",
		Typed:     true,
		Start: func(staging *storage.Staging, setup loader.Setup) loader.FileTarget {
			return &target{staging, setup, codec}
		},
	})
}

// A part is what one partition has staged. Each of its row groups has the leaves of the
// catalog's first variants: of as many as were known when it was written.
type part struct {
	variants.Catalog
	Schema rows.Schema `json:"schema"`
	// Data is the magic and the row groups' pages.
	Data storage.Content `json:"data"`
	// Index is the row groups' metadata, in Thrift, one after another.
	Index storage.Content `json:"index"`
	// Whole means that Data ends in a footer, and is the file if there is no other part.
	Whole bool `json:"whole,omitempty"`
}

var partFormat = stored.Format[part]{Name: "position of a Parquet loader", Version: 1}

type target struct {
	staging *storage.Staging
	setup   loader.Setup
	codec   format.CompressionCodec
}

func (t *target) part(position loader.Position) (part, error) {
	p, err := partFormat.Decode(position)
	if err == nil && !t.setup.Schema.IsOpen() && !p.Schema.Equal(t.setup.Schema) {
		err = fmt.Errorf("an earlier run wrote the columns %v, and this one has %v", p.Schema, t.setup.Schema)
	}
	return p, err
}
