package extractor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const (
	csvHeadSize   = 16 << 10 // of each file, to find its layout
	csvSampleSize = 1 << 20  // of all files together, to guess the types
)

type csvState struct {
	Files []storage.File `json:"files"`
	Table *csvread.Table `json:"table"`
	// Options are those by which Table was made.
	Options json.RawMessage `json:"options"`
	// Settled means that no record that will be read can change a type.
	Settled bool `json:"settled"`
}

var csvStateFormat = stored.Format[csvState]{Name: "state of a CSV source", Version: 1}

type csvSource struct {
	*files
	csvState
	remarks csvread.Remarks
	fixed   *fixedLayout // if the text is fixed-width, and is recoded as CSV block by block
}

// Open implements [Extractor].
func (e CSVExtractor) Open(ctx context.Context, saved []byte) (Source, error) {
	return e.open(ctx, saved, nil)
}

func (e CSVExtractor) open(ctx context.Context, saved []byte, fixed *fixedLayout) (Source, error) {
	options, err := json.Marshal(e.options)
	if err = cmp.Or(e.err, err); err != nil {
		return nil, err
	}
	s := &csvSource{fixed: fixed, csvState: csvState{Options: options}}
	if saved != nil {
		if s.csvState, err = csvStateFormat.Decode(saved); err != nil {
			return nil, err
		} else if !bytes.Equal(s.Options, options) {
			return nil, fmt.Errorf("%w: it has other options", ErrChanged)
		}
	}
	e.input.maxRecord = cmp.Or(e.input.maxRecord, defaultMaxCSVRecord)
	if s.files, err = e.input.opened(e.input.Open(ctx, s.Files)); err != nil {
		return nil, err
	}
	if saved == nil {
		if err := s.guess(ctx, &e.options); err != nil {
			return nil, errors.Join(err, s.Close(ctx))
		}
	}
	return s, nil
}

// guess finds each file's layout, and types the columns by the start of the input.
func (s *csvSource) guess(ctx context.Context, o *csvread.Options) error {
	s.Files, s.Table, s.Settled = s.list, &csvread.Table{Spelling: o.Spelling}, true
	headers, err := s.detectAll(ctx, o)
	if err != nil {
		return err
	}
	for _, header := range headers {
		if err := s.Table.Add(header); err != nil {
			return err
		}
	}
	if err := s.Table.Declare(o); err != nil {
		return err
	}
	left := csvSampleSize
	for file := 0; file < len(s.list) && s.Settled; file++ {
		layout := &s.Table.Files[file]
		start, err := s.head(ctx, file, nil, int(layout.Offset)+left)
		if err != nil {
			return err
		}
		text, eof := start.Text[min(int(layout.Offset), len(start.Text)):], start.EOF
		sample := layout.Frame(nil, text, eof)
		sample.Start = csvread.Start{Source: s.list[file].Name, Offset: layout.Offset, Line: layout.Line}
		whole := eof && sample.Size == len(text)
		if s.fixed != nil {
			sample, whole = s.fixed.sample(text, eof), eof
		}
		s.Table = s.Table.Widen(s.Table.Sample(file, sample))
		s.Settled, left = whole, left-len(text)
	}
	s.Table.EndSample()
	return nil
}

// detectAll looks at the files on all cores, and reports the first of them that fails.
func (s *csvSource) detectAll(ctx context.Context, o *csvread.Options) ([]*csvread.Header, error) {
	headers, failures := make([]*csvread.Header, len(s.list)), make([]error, len(s.list))
	var next atomic.Int64
	work := func() {
		buffer := make([]byte, 2*csvHeadSize)
		for file := int(next.Add(1)) - 1; file < len(s.list); file = int(next.Add(1)) - 1 {
			if headers[file], failures[file] = s.detect(ctx, file, buffer, o); failures[file] != nil {
				next.Add(int64(len(s.list))) // no later file matters
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(s.list)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return headers, cmp.Or(failures...)
}

func (s *csvSource) detect(ctx context.Context, file int, buffer []byte, o *csvread.Options) (*csvread.Header, error) {
	detect := csvread.Detect
	if s.fixed != nil {
		detect = s.fixed.detect
	}
	for size := csvHeadSize; ; size *= 4 {
		head, err := s.head(ctx, file, buffer, size)
		if err != nil {
			return nil, err
		}
		header, err := detect(head, o)
		if errors.Is(err, csvread.ErrShort) {
			if size < max(s.maxRecord, csvSampleSize) {
				continue
			}
			err = &rows.ValueError{Place: rows.Place{Line: 1}, Err: s.tooLong(err)}
		}
		if located, ok := errors.AsType[*rows.ValueError](err); ok {
			located.Source = s.list[file].Name
		}
		return header, err
	}
}

func (s *csvSource) tooLong(cause error) error {
	return fmt.Errorf("%w; if the record is really over %d bytes long, raise MaxRecordSize", cause, s.maxRecord)
}

func (s *csvSource) Schema() rows.Schema { return s.set.Schema(s.Table.Schema()) }

func (s *csvSource) State() ([]byte, error) {
	if !s.resumable() {
		return nil, nil
	}
	return csvStateFormat.Encode(s.csvState), nil
}

func (s *csvSource) Notes() []Note {
	notes := s.files.Notes()
	for file, layout := range s.Table.Files {
		for _, note := range layout.Notes {
			notes = append(notes, Note{Text: s.list[file].Name + ": " + note})
		}
	}
	notes = append(notes, NotesOf(s.remarks.Notes()...)...)
	for text, ambiguous := range s.Table.Notes() {
		notes = append(notes, Note{text, ambiguous})
	}
	return notes
}

func (s *csvSource) Scan(_ context.Context, scan Scan) (Cutter, error) {
	if !s.Guessing() {
		s.lastPass()
	}
	decoder := s.Table.Decoder(scan.Columns, ErrMisfit)
	decoder.Sieve = s.set.Sieve(scan.Sieve)
	if s.fixed == nil { // the remarks have the places and the options of CSV
		decoder.Remarks = &s.remarks
	}
	return s.scanBlocks(scan, func(b csvBlock) (Decoded, error) {
		chunk, failures, err := decoder.Decode(b.Chunks, b.Scratch, b.file, b.Block)
		var decoded Decoded
		if chunk.Len() > 0 {
			decoded.Chunks = []rows.Rows{chunk}
		}
		for _, failure := range failures {
			decoded.Failures = append(decoded.Failures, Failure(failure))
		}
		return decoded, err
	})
}

func (s *csvSource) Split(ctx context.Context, n int) ([][]byte, error) {
	return s.split(ctx, s.framer(0, nil), n)
}

func (s *csvSource) scanBlocks(scan Scan, decode func(csvBlock) (Decoded, error)) (Cutter, error) {
	return s.scan(s.framer(scan.Limit, decode), scan)
}

func (s *csvSource) framer(limit int64, decode func(csvBlock) (Decoded, error)) framer {
	f := &csvFramer{source: s, limit: limit, decode: decode}
	if s.fixed != nil {
		return fixedFramer{f}
	}
	return f
}

// A csvBlock is a framed block, of which the scan needs the first limit records.
type csvBlock struct {
	*csvread.Block
	Memory
	file, limit int
}

// A csvFramer serves one scan.
type csvFramer struct {
	source         *csvSource
	limit, records int64 // they are counted only under a limit
	decode         func(csvBlock) (Decoded, error)
}

func (f *csvFramer) ownSchema() rows.Schema { return f.source.Table.Schema() }

func (f *csvFramer) start(file int) mark {
	layout := &f.source.Table.Files[file]
	return mark{Offset: layout.Offset, Line: layout.Line}
}

func (f *csvFramer) frame(b block, _ rows.ColumnSet, memory Memory) (frame, error) {
	layout := &f.source.Table.Files[b.File]
	found := csvBlock{layout.Frame(memory.Scratch, b.data, b.eof), memory, b.File, math.MaxInt}
	if found.OpenQuote > 0 && (b.eof || len(b.data) >= f.source.maxRecord) {
		err := csvread.ErrOpenQuote
		if !b.eof {
			err = f.source.tooLong(err)
		}
		return frame{}, &rows.ValueError{Place: rows.Place{Source: b.source, Line: b.Line + found.OpenQuote - 1}, Err: err}
	}
	if found.Size == 0 {
		return frame{}, nil
	}
	found.Start = csvread.Start{Source: b.source, Offset: b.Offset, Line: b.Line, Before: int(b.State)}
	framed := frame{size: found.Size, lines: found.Lines, state: int64(found.LastWidth())}
	if f.limit > 0 {
		found.limit = int(min(f.limit-f.records, math.MaxInt32))
		framed.records = int64(found.Records(memory.Scratch, layout))
		f.records += framed.records
	}
	framed.decode = func() (Decoded, error) { return f.decode(found) }
	return framed, nil
}
