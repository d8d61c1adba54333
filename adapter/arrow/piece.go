package arrow

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// An origin numbers rows within their batch, from 1.
type origin struct {
	source string
	batch  int
	before int64
}

func (o origin) Place(record int) rows.Place {
	return rows.Place{Source: o.source, Key: fmt.Sprintf("%d of batch %d", o.before+int64(record)+1, o.batch+1)}
}

func (o origin) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: batch %d: %w", o.source, o.batch+1, err)
}

// A piece is a record batch of a file, or a slice of one.
type piece struct {
	cutter   *cutter
	file     int
	position position
	origin   origin
	memory   extractor.Memory
	codec    Codec
	length   int64
	fields   []arrow.Field
	arrays   []rawArray
}

// load reads the arrays up to a row, or all of them if they cannot be sliced.
func (p *piece) load(b *body, located []rawArray, to int64) (err error) {
	whole := b.codec != Uncompressed || b.length <= chunkRows || slices.ContainsFunc(located, func(s rawArray) bool {
		return !sliceable(s.dataType) || s.dictionarySize() > chunkRows
	})
	if whole {
		to = b.length
	}
	p.length, p.arrays = to-p.position.Row, make([]rawArray, len(located))
	for k := 0; k < len(located) && err == nil; k++ {
		if whole {
			p.arrays[k], err = b.load(located[k])
		} else {
			p.arrays[k], err = b.loadRows(located[k], p.position.Row, to)
		}
	}
	return err
}

func (p *piece) Position() []byte { return positionFormat.Encode(p.position) }

func (p *piece) Decode() (d extractor.Decoded, err error) {
	if err = p.decode(&d); err != nil {
		err = p.origin.blame(err)
	}
	if pathErr := p.cutter.paths.Complete(p.file, d.Chunks); pathErr != nil {
		return extractor.Decoded{}, pathErr
	}
	return d, err
}

func (p *piece) decode(d *extractor.Decoded) (err error) {
	defer catchDamage(&err)
	data, step := make([]arrow.ArrayData, len(p.arrays)), int64(chunkRows)
	for k, s := range p.arrays {
		if err := s.unpack(p.codec, p.memory.Chunks); err != nil {
			return fmt.Errorf("column %q: %w", p.fields[k].Name, err)
		}
		s = s.withoutViews(p.memory.Chunks)
		data[k], p.fields[k].Type = s.data(), s.dataType
		step = max(step, s.dictionarySize()) // each chunk converts the whole of a dictionary
	}
	record := recordOf(p.fields, data, p.length)
	for from := int64(0); from < p.length; from += step {
		chunk, err := rowsOf(record, from, &step)
		if err != nil {
			return err
		}
		addChunk(d, chunk.In(p.memory.Chunks), p.cutter.needed, p.origin, int(from))
	}
	return nil
}

func (s rawArray) dictionarySize() (n int64) {
	if s.dictionary != nil {
		n = int64(s.dictionary.Len())
	}
	for _, child := range s.children {
		n = max(n, child.dictionarySize())
	}
	return n
}

// addChunk adds the records from first on, of which those fail that do not fit the schema.
func addChunk(d *extractor.Decoded, chunk rows.Rows, schema rows.Schema, o origin, first int) {
	faults := filescan.Faults{}
	own := faults.Divide(cast.Chunk(chunk, schema, func(row int, err error) bool {
		faults.Add(row, rows.Locate(err, rows.Place{}).Column, err)
		return true
	}).WithOrigin(o, first))
	d.Chunks = append(d.Chunks, own.Chunks...)
	for _, failure := range own.Failures {
		failure.Record += first
		d.Failures = append(d.Failures, failure)
	}
}
