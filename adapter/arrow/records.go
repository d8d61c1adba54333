package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// FromRecords reads the batches of a record reader, which the caller still owns. Only one run can read it.
//
// The rows share the batches' memory as [rows.FromRecord] describes: wherever the layout is Rowmill's own,
// and Go's allocator made it.
func FromRecords(reader array.RecordReader) extractor.Extractor { return &records{reader: reader} }

type records struct {
	reader array.RecordReader
	used   atomic.Bool
}

func (*records) String() string { return "Arrow records" }

func (r *records) Open(context.Context, []byte) (extractor.Source, error) {
	if r.reader == nil {
		return nil, errors.New("the record reader is nil")
	}
	schema := r.reader.Schema()
	if schema == nil {
		return nil, errors.Join(errors.New("the record reader has no schema"), r.reader.Err())
	}
	s := &recordSource{records: r}
	if err := s.add(r.String(), schema); err != nil {
		return nil, err
	}
	return s, nil
}

type recordSource struct {
	*records
	columns
}

func (s *recordSource) Schema() rows.Schema { return s.schema }

func (*recordSource) Close(context.Context) error { return nil }

func (s *recordSource) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	needed, err := s.wanted(scan.Columns)
	if err != nil {
		return nil, err
	} else if s.used.Swap(true) {
		return nil, errors.New("the record reader has been read already")
	}
	return &recordCutter{reader: s.reader, needed: needed, origin: origin{source: s.String(), batch: -1}}, nil
}

// A recordCutter converts each batch as it cuts, since the next one may take its memory.
type recordCutter struct {
	reader array.RecordReader
	needed rows.Schema
	record arrow.RecordBatch // the needed columns of the batch in hand, or nil
	step   int64             // its rows to a chunk
	origin origin
}

func (c *recordCutter) Cut(_ context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for c.record == nil || c.origin.before == c.record.NumRows() {
		if err := c.next(); err != nil {
			return nil, err
		}
	}
	p := recordPiece{needed: c.needed, origin: c.origin}
	chunk, err := rowsOf(c.record, c.origin.before, &c.step)
	if err != nil {
		return nil, p.origin.blame(err)
	}
	c.origin.before += int64(chunk.Len())
	p.chunk = chunk.In(memory.Chunks)
	return p, nil
}

func (c *recordCutter) next() error {
	if _ = c.Close(); !c.reader.Next() {
		if err := c.reader.Err(); err != nil {
			return fmt.Errorf("after %d batches: %w", c.origin.batch+1, err)
		}
		return io.EOF
	}
	whole := c.reader.RecordBatch()
	var fields []arrow.Field
	var arrays []arrow.Array
	for k, field := range whole.Schema().Fields() {
		if c.needed.Index(field.Name) >= 0 {
			fields, arrays = append(fields, field), append(arrays, whole.Column(k))
		}
	}
	c.record = array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, whole.NumRows())
	c.origin.batch, c.origin.before, c.step = c.origin.batch+1, 0, chunkRows
	return nil
}

func (c *recordCutter) Close() error {
	if c.record != nil {
		c.record.Release()
		c.record = nil
	}
	return nil
}

type recordPiece struct {
	chunk  rows.Rows
	needed rows.Schema
	origin origin
}

func (recordPiece) Position() []byte { return nil }

func (p recordPiece) Decode() (d extractor.Decoded, _ error) {
	addChunk(&d, p.chunk, p.needed, p.origin, 0)
	return d, nil
}
