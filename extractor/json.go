package extractor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A JSONExtractor reads JSON objects as rows: one a line, the items of an array, or one after
// another however they are spaced. It tells these apart by each file's content, and streams them all.
//
// Its schema is open. Each row keeps its own keys in its own order, and each value its own type.
// Arrays and objects inside a row stay raw JSON.
type JSONExtractor struct {
	input   input
	pointer string
	schema  rows.Schema
}

// JSON reads the files that path names, which may be a glob or a folder.
func JSON(path string) JSONExtractor { return JSONExtractor{input: pathInput(path)} }

// JSONFrom reads JSON from r.
func JSONFrom(r io.Reader) JSONExtractor { return JSONExtractor{input: readerInput(r)} }

// Store looks for the path in s, and not on the local disk.
func (e JSONExtractor) Store(s storage.Store) JSONExtractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column with this name, which holds the path of each row's file.
func (e JSONExtractor) FileColumn(name string) JSONExtractor {
	e.input.FileColumn = name
	return e
}

// Pointer reads the rows from under a JSON pointer, such as "/data", in each top-level value.
// It must lead to an array of objects, or to one object.
func (e JSONExtractor) Pointer(pointer string) JSONExtractor {
	e.pointer = pointer
	return e
}

// Schema declares the types of some keys. A value that its type cannot hold unchanged fails its
// row. Other keys are read as ever, and a row that lacks a declared key still lacks it.
func (e JSONExtractor) Schema(s rows.Schema) JSONExtractor {
	e.schema = s
	return e
}

// MaxRecordSize sets the most bytes that one record may take. The default is 256 MiB, and the most 1 GiB.
func (e JSONExtractor) MaxRecordSize(n int) JSONExtractor {
	e.input.maxRecord = n
	return e
}

func (e JSONExtractor) String() string {
	if e.pointer != "" {
		return fmt.Sprintf("JSON(%s, %s)", e.input, e.pointer)
	}
	return fmt.Sprintf("JSON(%s)", e.input)
}

const maxJSONRecord = 1 << 30

// Open implements [Extractor].
func (e JSONExtractor) Open(ctx context.Context, saved []byte) (Source, error) {
	pointer, err := jsonread.ParsePointer(e.pointer)
	err = errors.Join(err, cast.CheckSchema(e.schema))
	if limit := e.input.maxRecord; limit < 0 || limit > maxJSONRecord {
		err = fmt.Errorf("MaxRecordSize is %d, and must be from 1 to %d", limit, maxJSONRecord)
	}
	if err != nil {
		return nil, err
	}
	f, err := e.input.opened(e.input.Reopen(ctx, saved))
	if err != nil {
		return nil, err
	}
	return &jsonSource{f, pointer, rows.OpenSchema().WithFields(e.schema.Fields()...)}, nil
}

type jsonSource struct {
	*files
	pointer  jsonread.Pointer
	declared rows.Schema
}

func (s *jsonSource) Schema() rows.Schema { return s.set.Schema(s.declared) }

func (s *jsonSource) ownSchema() rows.Schema { return s.declared }

func (s *jsonSource) State() ([]byte, error) { return s.set.State() }

func (s *jsonSource) Scan(_ context.Context, scan Scan) (Cutter, error) { return s.scan(s, scan) }

func (s *jsonSource) Split(ctx context.Context, n int) ([][]byte, error) { return s.split(ctx, s, n) }

func (*jsonSource) start(int) mark { return mark{Line: 1} }

func (*jsonSource) sampleSize() int { return jsonread.SampleSize }

func (s *jsonSource) firstState(sample []byte) int64 {
	s.lastPass()
	return int64(jsonread.Detect(sample, s.pointer))
}

func (s *jsonSource) frame(b block, columns rows.ColumnSet, memory Memory) (frame, error) {
	whole, next := jsonread.Block{
		Text: b.data, EOF: b.eof, State: jsonread.State(b.State), Pointer: s.pointer,
		Source: b.source, Line: b.Line, Offset: b.Offset,
	}.Frame()
	decode := func() (Decoded, error) {
		result, err := whole.Decode(columns.With(s.declared.Names()...), memory.Chunks)
		decoded := Decoded{Chunks: result.Chunks, Omitted: result.Omitted}
		for _, failure := range result.Failures {
			if b.Offset == 0 && failure.Record == 0 && len(s.list) > 1 && !strings.Contains(filepath.Base(b.source), "json") {
				failure.Err.Err = fmt.Errorf("%w; if this file is not data, leave it out with a glob such as *.json", failure.Err.Err)
			}
			decoded.Failures = append(decoded.Failures, Failure(failure))
		}
		return decoded.Cast(s.declared), err
	}
	return frame{size: len(whole.Text), lines: int64(bytes.Count(whole.Text, []byte("\n"))), state: int64(next), decode: decode}, nil
}
