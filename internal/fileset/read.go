package fileset

import (
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/storage"
)

// Read opens a file's bytes, as they are stored, at an offset.
func (s *Set) Read(ctx context.Context, file int, offset int64) (io.ReadCloser, error) {
	switch {
	case s.spool != nil:
		return io.NopCloser(&spoolReader{s.spool, offset}), nil
	case s.input.reader != nil:
		whole := s.input.reader.section()
		return io.NopCloser(io.NewSectionReader(whole, offset, whole.Size()-offset)), nil
	}
	return s.input.Store.Read(ctx, s.Files[file].Name, offset)
}

// Decompressed opens a file at its start, and decompresses it as its extension says.
func (s *Set) Decompressed(ctx context.Context, file int) (io.ReadCloser, error) {
	raw, err := s.Read(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	return storage.Decompress(s.Files[file].Name, s.counting(file, raw))
}

// A Ranged is a file that can be read in any order, by several goroutines at once.
type Ranged struct {
	io.ReaderAt
	Name string
	Size int64

	open io.Closer // or nil
}

// Ranged opens a file as it was listed, for as long as ctx lasts. A pipe is first read to its end,
// which must come before [Set.LastPass].
func (s *Set) Ranged(ctx context.Context, file int) (*Ranged, error) {
	r := &Ranged{Name: s.Files[file].Name, Size: s.Files[file].Size}
	switch {
	case s.spool != nil:
		err := s.spool.drain(ctx)
		r.Size, r.ReaderAt = s.spool.kept, reopening(func(offset int64) (io.ReadCloser, error) {
			return s.Read(ctx, file, min(offset, r.Size))
		})
		return r, err
	case s.input.reader != nil:
		r.ReaderAt, r.Size = s.input.reader.section(), s.input.reader.section().Size()
		return r, nil
	}
	open, err := s.Read(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	if err := s.CheckUnchanged(ctx, file); err != nil {
		return nil, errors.Join(err, open.Close())
	}
	r.open = open
	if r.ReaderAt, _ = open.(io.ReaderAt); r.ReaderAt == nil {
		r.ReaderAt = reopening(func(offset int64) (io.ReadCloser, error) { return s.Read(ctx, file, offset) })
	}
	return r, nil
}

// Close releases the file.
func (r *Ranged) Close() error {
	if r.open == nil {
		return nil
	}
	return r.open.Close()
}

// reopening reads each range through a reader of its own.
type reopening func(offset int64) (io.ReadCloser, error)

func (open reopening) ReadAt(p []byte, offset int64) (n int, err error) {
	r, err := open(offset)
	if err != nil {
		return 0, err
	}
	for n < len(p) && err == nil { // io.ReadFull would hide an io.EOF
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	if closeErr := r.Close(); closeErr != nil || n == len(p) {
		return n, closeErr
	}
	return n, err
}
