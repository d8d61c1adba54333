package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes a Parquet file.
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

// Compression sets the codec. The default is [Snappy].
func (l Loader) Compression(codec Codec) Loader {
	l.codec = codec
	return l
}

func (l Loader) String() string { return "Parquet(" + l.files.String() + ")" }

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits { return l.files.Traits() }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	codec, known := writtenCodecs[l.codec]
	switch {
	case !known:
		return nil, fmt.Errorf("there is no codec %q", l.codec)
	case storage.Compressed(l.files.Path):
		return nil, errors.New("a Parquet file is compressed inside: drop the last extension, and call Compression")
	}
	return l.files.Prepare(ctx, setup, loader.FileFormat{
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
