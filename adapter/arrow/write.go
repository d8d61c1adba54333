package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes an Arrow IPC file or stream.
type Loader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	loader.FileOptions[Loader, writeOptions]
}

type writeOptions struct {
	codec  Codec
	stream bool
}

// Write writes an IPC file (Feather version 2) that appears whole or not at all. Rows that differ in keys
// or types give a file with every column, each of a type that holds all its values, or else of JSON.
func Write(path string) (l Loader) {
	l.Files, l.Format = loader.FilesAt(path), writeOptions{codec: Uncompressed}
	return l
}

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.Files = loader.FilesTo(w)
	return l
}

// Stream writes the IPC stream format, which has no footer.
func (l Loader) Stream() Loader {
	l.Format.stream = true
	return l
}

// Compression sets the codec. The default is [Uncompressed], which readers can map into memory.
func (l Loader) Compression(codec Codec) Loader {
	l.Format.codec = codec
	return l
}

func (l Loader) String() string {
	if l.Format.stream {
		return "Arrow(" + l.Files.String() + ", stream)"
	}
	return "Arrow(" + l.Files.String() + ")"
}

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	options, known := map[Codec][]ipc.Option{Uncompressed: nil, LZ4: {ipc.WithLZ4()}, Zstd: {ipc.WithZstd()}}[l.Format.codec]
	switch {
	case !known:
		return nil, fmt.Errorf("there is no codec %q", l.Format.codec)
	case storage.Compressed(l.Files.Path):
		return nil, errors.New("an Arrow file is compressed inside: drop the last extension, and call Compression")
	}
	format := loader.FileFormat{Extension: ".arrow", Typed: true, Start: func(staging *storage.Staging, setup loader.Setup) loader.FileTarget {
		return newTarget(staging, setup, options, l.Format.stream)
	}}
	if l.Format.stream {
		format.Extension = ".arrows"
	}
	return l.Files.Prepare(ctx, setup, format)
}
