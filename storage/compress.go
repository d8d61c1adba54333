package storage

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
)

type compression struct {
	reader func(io.Reader) (io.ReadCloser, error)
	writer func(io.Writer) (io.WriteCloser, error) // nil if the format is only read
}

var compressions = map[string]*compression{
	".gz": {
		func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(bufio.NewReaderSize(r, 32<<10)) },
		newGzipWriter,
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

// A gzipWriter compresses on all cores.
type gzipWriter struct{ *pgzip.Writer }

func newGzipWriter(w io.Writer) (io.WriteCloser, error) {
	z := pgzip.NewWriter(w)
	z.ModTime = time.Unix(0, 0) // which means none
	return gzipWriter{z}, z.SetConcurrency(256<<10, 2*runtime.GOMAXPROCS(0))
}

func (z gzipWriter) Close() error {
	defer z.Reset(nil) // after a failed write, only this ends its goroutines
	return z.Writer.Close()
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
