package storage

import (
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

type compression struct {
	reader func(io.Reader) (io.ReadCloser, error)
	writer func(io.Writer) (io.WriteCloser, error) // nil if the format is only read
}

var compressions = map[string]*compression{
	".gz": {
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
		func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	},
	".zst": {
		func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
			return d.IOReadCloser(), err
		},
		func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
	},
	".bz2": {reader: func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }},
}

func compressionOf(name string) *compression { return compressions[strings.ToLower(path.Ext(name))] }

// Compressed reports whether name ends in .gz, .zst or .bz2.
func Compressed(name string) bool { return compressionOf(name) != nil }

// Decompress reads r as name's extension says. Closing the result does not close r.
func Decompress(name string, r io.Reader) (io.ReadCloser, error) {
	c := compressionOf(name)
	if c == nil {
		return io.NopCloser(r), nil
	}
	plain, err := c.reader(r)
	if err != nil {
		return nil, fmt.Errorf("%s is not a %s file: %v", name, path.Ext(name), err) //nolint:errorlint // io.EOF must not pass for the end
	}
	return plain, nil
}
