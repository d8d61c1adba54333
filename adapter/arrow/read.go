package arrow

import (
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An Extractor reads Arrow IPC files and streams.
type Extractor struct{ input fileset.Input }

// Read reads an IPC file (Feather version 2) or stream, or those of a folder or a glob in the order of their
// names. Their columns are united by name, and folders named key=value below the path's fixed part add columns.
func Read(path string) Extractor { return Extractor{fileset.Path(path)} }

// ReadFrom reads one file or stream from r. A pipe is first copied to the temporary folder;
// to take a stream's batches as they come, pass an ipc.Reader to [FromRecords].
func ReadFrom(r io.Reader) Extractor { return Extractor{fileset.Reader(r)} }

// Store sets where the path is. The default is [storage.Local].
func (e Extractor) Store(s storage.Store) Extractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column with this name, which holds the path of each row's file.
func (e Extractor) FileColumn(name string) Extractor {
	e.input.FileColumn = name
	return e
}

func (e Extractor) String() string { return "Arrow(" + e.input.String() + ")" }

// A batchRange is the record batches from From up to To, counted through all the files.
type batchRange struct {
	From int `json:"from"`
	To   int `json:"to"`
}

type position struct {
	Batch int   `json:"batch"`
	Row   int64 `json:"row"`
}

var (
	rangeFormat    = stored.Format[batchRange]{Name: "part of Arrow files", Version: 1}
	positionFormat = stored.Format[position]{Name: "position in Arrow files", Version: 1}
)

type source struct {
	columns
	set    *fileset.Set
	starts []int // the number of each file's first batch, and then the total
}

// Open implements [extractor.Extractor].
func (e Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	s := &source{starts: []int{0}}
	if s.set, err = e.input.Reopen(ctx, saved); err != nil {
		return nil, err
	}
	for i := range s.set.Files {
		f, err := openFile(ctx, s.set, i)
		if err == nil {
			s.starts = append(s.starts, s.total()+len(f.batches))
			err = errors.Join(s.add(f.Name, f.schema), f.Close())
		}
		if err != nil {
			return nil, errors.Join(err, s.set.Close())
		}
	}
	return s, nil
}

func (s *source) total() int { return s.starts[len(s.starts)-1] }

func (s *source) Schema() rows.Schema { return s.set.Schema(s.schema) }

func (s *source) Close(context.Context) error { return s.set.Close() }

func (s *source) Notes() []extractor.Note { return extractor.NotesOf(s.set.Notes...) }

func (s *source) State() ([]byte, error) { return s.set.State() }

func (s *source) Split(_ context.Context, n int) (parts [][]byte, _ error) {
	n = min(n, s.total())
	for i := range n {
		parts = append(parts, rangeFormat.Encode(batchRange{s.total() * i / n, s.total() * (i + 1) / n}))
	}
	return parts, nil
}

func (s *source) Scan(_ context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	c := &cutter{source: s, left: batchRange{0, s.total()}}
	if scan.Part != nil {
		c.left, err = rangeFormat.Decode(scan.Part)
	}
	if c.first = c.left.From; scan.From != nil && err == nil {
		var at position
		at, err = positionFormat.Decode(scan.From)
		c.left.From, c.row = at.Batch, at.Row
	}
	if err == nil {
		c.needed, err = s.wanted(scan.Columns)
	}
	if err == nil {
		c.paths, err = s.set.Select(s.schema, scan.Columns, scan.Where)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}
