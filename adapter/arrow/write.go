package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A Loader writes an Arrow IPC file or stream.
type Loader struct {
	files  loader.Files
	codec  Codec
	stream bool
}

// Write writes an IPC file (Feather version 2) that appears whole or not at all. Rows that differ in keys
// or types give a file with every column, each of a type that holds all its values, or else of JSON.
func Write(path string) Loader { return Loader{files: loader.FilesAt(path)} }

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.files = loader.FilesTo(w)
	return l
}

// Stream writes the IPC stream format, which has no footer.
func (l Loader) Stream() Loader {
	l.stream = true
	return l
}

// Compression sets the codec. The default is [Uncompressed], which readers can map into memory.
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

func (l Loader) String() string {
	if l.stream {
		return "Arrow(" + l.files.String() + ", stream)"
	}
	return "Arrow(" + l.files.String() + ")"
}

// Traits implements [loader.Loader].
func (l Loader) Traits() loader.Traits { return l.files.Traits() }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	options, known := map[Codec][]ipc.Option{Uncompressed: nil, LZ4: {ipc.WithLZ4()}, Zstd: {ipc.WithZstd()}}[l.codec]
	switch {
	case !known:
		return nil, fmt.Errorf("there is no codec %q", l.codec)
	case storage.Compressed(l.files.Path):
		return nil, errors.New("an Arrow file is compressed inside: drop the last extension, and call Compression")
	}
	format := loader.FileFormat{Extension: ".arrow", Typed: true, Start: func(staging *storage.Staging, setup loader.Setup) loader.FileTarget {
		return newTarget(staging, setup, options, l.stream)
	}}
	if l.stream {
		format.Extension = ".arrows"
	}
	return l.files.Prepare(ctx, setup, format)
}
