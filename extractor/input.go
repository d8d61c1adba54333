package extractor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/storage"
)

// An input describes where a text format's bytes come from: a path, or a reader.
type input struct {
	path      string
	store     storage.Store
	reader    *reader
	encoding  encoding.Encoding // nil means UTF-8; a byte-order mark overrides it
	blockSize int               // 0 means defaultBlockSize
	maxRecord int               // bytes; 0 means defaultMaxRecord
}

const (
	defaultBlockSize = 512 << 10
	defaultMaxRecord = 256 << 20
	readerName       = "<reader>"
)

func pathInput(path string) input { return input{path: path, store: storage.Local()} }

func readerInput(r io.Reader) input { return input{path: readerName, reader: &reader{r: r}} }

func (in input) String() string { return in.path }

// files is an opened input. Offsets count bytes of UTF-8 text, after any byte-order mark.
type files struct {
	input
	list  []storage.File
	spool *spool // of an input that can be read only once
}

// open lists the files. If an earlier run saved a list, they must not have changed since.
func (in input) open(ctx context.Context, saved []storage.File) (*files, error) {
	f := &files{input: in}
	f.blockSize, f.maxRecord = cmp.Or(in.blockSize, defaultBlockSize), cmp.Or(in.maxRecord, defaultMaxRecord)
	var err error
	if in.reader != nil {
		f.list = []storage.File{{Name: readerName, Stream: true}}
		if in.reader.section() == nil {
			f.spool, err = in.reader.take()
		}
		return f, err
	}
	if f.list, err = in.store.List(ctx, in.path); err != nil {
		return nil, err
	}
	if saved != nil && !slices.Equal(saved, f.list) {
		return nil, changed(in.path, saved, f.list)
	}
	if f.list[0].Stream {
		r, err := in.store.Read(ctx, in.path, 0)
		if err != nil {
			return nil, err
		}
		f.spool = &spool{source: r}
	}
	return f, nil
}

// ErrChanged means that a source is not what it was when the run, or the run that it resumes, began.
var ErrChanged = errors.New("the source has changed since the run began")

func changed(path string, was, now []storage.File) error {
	for i := range min(len(was), len(now)) {
		if a, b := was[i], now[i]; a.Name == b.Name && a != b {
			return fmt.Errorf("%w: %s was modified (it had %d bytes and has %d)", ErrChanged, a.Name, a.Size, b.Size)
		}
	}
	return fmt.Errorf("%w: %s stands for other files (there were %d and are %d)", ErrChanged, path, len(was), len(now))
}

// resumable reports whether another run could read the same bytes.
func (f *files) resumable() bool { return !f.list[0].Stream }

// lastPass says that nothing not yet read will be needed twice, so that a stream need not be spooled.
func (f *files) lastPass() {
	if f.spool != nil {
		f.spool.stopped = true
	}
}

func (f *files) checkUnchanged(ctx context.Context, file int) error {
	if !f.resumable() {
		return nil
	}
	now, err := f.store.List(ctx, f.list[file].Name)
	if err == nil && now[0] != f.list[file] {
		return changed(f.path, f.list[file:file+1], now)
	}
	return err
}

// Close serves a [Source] that embeds f.
func (f *files) Close(context.Context) error {
	if f.spool == nil {
		return nil
	}
	return f.spool.close()
}

// head returns up to n bytes of a file's text, and whether that is all of it.
func (f *files) head(ctx context.Context, file, n int) (text []byte, eof bool, err error) {
	r, err := f.read(ctx, file, 0)
	if err != nil {
		return nil, false, err
	}
	var buffer bytes.Buffer
	buffer.Grow(int(min(int64(n), f.list[file].Size)) + bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(r, int64(n)))
	if err := errors.Join(err, r.Close()); err != nil {
		return nil, false, fmt.Errorf("%s: %w", f.list[file].Name, err)
	}
	return buffer.Bytes(), buffer.Len() < n, nil
}

func (f *files) raw(ctx context.Context, file int, offset int64) (io.ReadCloser, error) {
	switch {
	case f.spool != nil:
		return io.NopCloser(&spoolReader{f.spool, offset}), nil
	case f.reader != nil:
		whole := f.reader.section()
		return io.NopCloser(io.NewSectionReader(whole, offset, whole.Size()-offset)), nil
	}
	return f.store.Read(ctx, f.list[file].Name, offset)
}

const utf8Mark = "\xEF\xBB\xBF"

// read opens a file's text at an offset.
func (f *files) read(ctx context.Context, file int, offset int64) (io.ReadCloser, error) {
	name := f.list[file].Name
	raw, err := f.raw(ctx, file, 0)
	if err != nil {
		return nil, err
	}
	plain, err := storage.Decompress(name, raw)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	text := &textReader{plain, []io.Closer{plain, raw}}
	first, err := io.ReadAll(io.LimitReader(plain, int64(len(utf8Mark))))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), text.Close())
	}
	text.Reader = io.MultiReader(bytes.NewReader(first), plain)
	if string(first) == utf8Mark {
		offset += int64(len(first))
	}
	switch {
	case string(first) != utf8Mark && (f.encoding != nil || len(first) > 0 && first[0] >= 0xFE): // never in UTF-8
		text.Reader = transform.NewReader(text.Reader, unicode.BOMOverride(cmp.Or(f.encoding, encoding.Nop).NewDecoder()))
	case offset > minSeek && !storage.Compressed(name):
		if err := text.Close(); err != nil {
			return nil, err
		}
		return f.raw(ctx, file, offset)
	}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: skipping to byte %d: %w", name, offset, err), text.Close())
	}
	return text, nil
}

const minSeek = 8 << 10 // a shorter way is quicker to read through

type textReader struct {
	io.Reader
	closers []io.Closer
}

func (t *textReader) Close() (err error) {
	for _, c := range t.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}
