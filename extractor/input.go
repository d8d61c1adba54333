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

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An input describes where a text format's bytes come from, and how they are cut.
type input struct {
	fileset.Input
	encoding  encoding.Encoding // nil means UTF-8; a byte-order mark overrides it
	blockSize int               // 0 means defaultBlockSize
	maxRecord int               // bytes; 0 means defaultMaxRecord
}

const (
	defaultBlockSize = 512 << 10
	defaultMaxRecord = 256 << 20
)

func pathInput(path string) input { return input{Input: fileset.Path(path)} }

func readerInput(r io.Reader) input { return input{Input: fileset.Reader(r)} }

// ErrChanged means that a source is not what it was when the run, or the run that it resumes, began.
var ErrChanged = fileset.ErrChanged

// files is an opened input. Offsets count bytes of UTF-8 text, after any byte-order mark.
type files struct {
	input
	set  *fileset.Set
	list []storage.File
}

// opened takes what the input's Open or Reopen has returned.
func (in input) opened(set *fileset.Set, err error) (*files, error) {
	if err != nil {
		return nil, err
	}
	in.blockSize, in.maxRecord = cmp.Or(in.blockSize, defaultBlockSize), cmp.Or(in.maxRecord, defaultMaxRecord)
	return &files{in, set, set.Files}, nil
}

func (f *files) resumable() bool { return f.set.Resumable() }
func (f *files) lastPass()       { f.set.LastPass() }

// Notes serves a [Source] that embeds f.
func (f *files) Notes() []Note { return NotesOf(f.set.Notes...) }

// Close serves a [Source] that embeds f.
func (f *files) Close(context.Context) error { return f.set.Close() }

// head returns up to n bytes of a file's text, as [readUpTo] does.
func (f *files) head(ctx context.Context, file int, buffer []byte, n int) (csvread.Head, error) {
	r, err := f.read(ctx, file, 0)
	if err != nil {
		return csvread.Head{}, err
	}
	text, err := readUpTo(r, slices.Grow(buffer[:0], int(min(int64(n), f.list[file].Size))+bytes.MinRead), n)
	if err := errors.Join(err, r.Close()); err != nil {
		return csvread.Head{}, fmt.Errorf("%s: %w", f.list[file].Name, err)
	}
	return csvread.Head{Text: text, EOF: len(text) < n, Marked: r.marked}, nil
}

// readUpTo returns up to n bytes, with [rows.Slack] spare ones behind them. It may overwrite buffer.
func readUpTo(r io.Reader, buffer []byte, n int) ([]byte, error) {
	text := bytes.NewBuffer(buffer[:0])
	_, err := text.ReadFrom(io.LimitReader(r, int64(n)))
	return slices.Grow(text.Bytes(), rows.Slack), err
}

const utf8Mark = "\xEF\xBB\xBF"

// read opens a file's text at an offset.
func (f *files) read(ctx context.Context, file int, offset int64) (*textReader, error) {
	name := f.list[file].Name
	plain, err := f.set.Decompressed(ctx, file)
	if err != nil {
		return nil, err
	}
	text := &textReader{Reader: plain, Closer: plain}
	first, err := io.ReadAll(io.LimitReader(plain, int64(len(utf8Mark))))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), text.Close())
	}
	text.Reader = io.MultiReader(bytes.NewReader(first), plain)
	text.marked = string(first) == utf8Mark || bytes.HasPrefix(first, []byte("\xFF\xFE")) || bytes.HasPrefix(first, []byte("\xFE\xFF"))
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
		if plain, err = f.set.Read(ctx, file, offset); err != nil {
			return nil, err
		}
		text.Reader, text.Closer = plain, plain
		return text, nil
	}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: skipping to byte %d: %w", name, offset, err), text.Close())
	}
	return text, nil
}

const minSeek = 8 << 10 // a shorter way is quicker to read through

type textReader struct {
	io.Reader
	io.Closer
	marked bool // the file starts with a byte-order mark
}
