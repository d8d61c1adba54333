package storage

import (
	"compress/bzip2"
	"errors"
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

func compressionOf(name string) *compression {
	return compressions[strings.ToLower(path.Ext(strings.TrimSuffix(name, "/")))]
}

// Compressed reports whether name ends in .gz, .zst or .bz2.
func Compressed(name string) bool { return compressionOf(name) != nil }

// Decompress reads r as name's extension says. It takes over the closing of r.
func Decompress(name string, r io.ReadCloser) (io.ReadCloser, error) {
	c := compressionOf(name)
	if c == nil {
		return r, nil
	}
	plain, err := c.reader(r)
	if err == io.EOF { //nolint:errorlint // it must not pass for the end
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a %s file: %w", name, path.Ext(name), err), r.Close())
	}
	return decompressed{plain, r}, nil
}

type decompressed struct {
	io.ReadCloser
	raw io.Closer
}

func (d decompressed) Close() error { return errors.Join(d.ReadCloser.Close(), d.raw.Close()) }
