package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes a Parquet file.
type Loader struct {
	path  string
	store storage.Store
	codec Codec
}

// Write writes a file that appears whole or not at all. Rows that differ in keys or types give
// a file with every column, each of a type that holds all its values, or else of JSON.
func Write(path string) Loader { return Loader{path, storage.Local(), Snappy} }

// Store sets where the path is. The default is [storage.Local].
func (l Loader) Store(s storage.Store) Loader {
	l.store = s
	return l
}

// Compression sets the codec. The default is [Snappy].
func (l Loader) Compression(codec Codec) Loader {
	l.codec = codec
	return l
}

func (l Loader) String() string { return "Parquet(" + l.path + ")" }

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits {
	return loader.Traits{Staged: true, Borrows: true, Replaces: storage.Identify(l.store, l.path)}
}

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	codec, known := writtenCodecs[l.codec]
	switch {
	case l.path == "":
		return nil, errors.New("the path is empty")
	case l.store == nil:
		return nil, errors.New("the store is nil")
	case !known:
		return nil, fmt.Errorf("there is no codec %q", l.codec)
	case storage.Compressed(l.path):
		return nil, errors.New("a Parquet file is compressed inside: drop the last extension, and call Compression")
	}
	staging, err := storage.Stage(ctx, l.store, l.path, setup.Run, setup.Durable)
	if err != nil {
		return nil, err
	}
	return &target{staging, setup, codec}, nil
}

// A part is what one partition has staged. Each of its row groups has the leaves of the
// catalog's first variants: of as many as were known when it was written.
type part struct {
	catalog
	Schema rows.Schema `json:"schema"`
	// Data is the magic and the row groups' pages.
	Data storage.Content `json:"data"`
	// Index is the row groups' metadata, in Thrift, one after another.
	Index storage.Content `json:"index"`
	// Whole means that Data ends in a footer, and is the file if there is no other part.
	Whole bool `json:"whole,omitempty"`
}

var (
	partFormat   = stored.Format[part]{Name: "position of a Parquet loader", Version: 1}
	sealedFormat = stored.Format[storage.File]{Name: "sealed Parquet file", Version: 1}
)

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

func (t *target) Publish(ctx context.Context, sealed loader.Position) error {
	file, err := sealedFormat.Decode(sealed)
	if err != nil {
		return err
	}
	return t.staging.Publish(ctx, file)
}

func (t *target) Close(ctx context.Context, keepStaged bool) error {
	return t.staging.Close(ctx, keepStaged)
}
