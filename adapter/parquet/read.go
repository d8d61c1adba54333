// Package parquet reads and writes Parquet files.
//
// [Read] takes a file, a folder or a glob, and decodes only the columns and rows that a flow
// needs. [Write] makes a file or a folder, which appears whole or not at all. Both keep every
// Rowmill type, work on all cores, can be partitioned, and go on from a checkpoint after a crash.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An Extractor reads Parquet files.
type Extractor struct {
	input      fileset.Input
	int96Nanos bool
}

// Read reads a file, or the files of a folder or a glob in the order of their names. Their columns
// are united by name, and folders named key=value below the path's fixed part add columns.
func Read(path string) Extractor { return Extractor{input: fileset.Path(path)} }

// ReadFrom reads one file from r. A pipe is first copied to the temporary folder, since Parquet is read from its end.
func ReadFrom(r io.Reader) Extractor { return Extractor{input: fileset.Reader(r)} }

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

// Int96Nanos reads INT96 timestamps in nanoseconds, which reach the years 1678 to 2261 only.
// The default is microseconds. Either way, a value that does not fit fails the run.
func (e Extractor) Int96Nanos() Extractor {
	e.int96Nanos = true
	return e
}

func (e Extractor) String() string { return "Parquet(" + e.input.String() + ")" }

// A rowRange is the rows from From up to To, counted through all the files.
type rowRange struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

var (
	rangeFormat    = stored.Format[rowRange]{Name: "part of Parquet files", Version: 1}
	positionFormat = stored.Format[int64]{Name: "position in Parquet files", Version: 1}
)

// A source is opened files. It keeps no footer, so that many files take little memory.
type source struct {
	Extractor
	set      *fileset.Set
	groups   []groupPlace
	total    int64
	united   variants.Columns
	schema   rows.Schema      // of the files themselves
	refusals map[string]error // by column; they matter only if a scan needs it
}

// A groupPlace locates a row group that is not empty.
type groupPlace struct {
	rowRange
	file, index int
	fileStart   int64
}

// Open implements [extractor.Extractor].
func (e Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	s := &source{Extractor: e, refusals: map[string]error{}}
	if s.set, err = e.input.Reopen(ctx, saved); err != nil {
		return nil, err
	}
	for i := range s.set.Files {
		f, err := s.openFile(ctx, i)
		if err == nil {
			s.add(f)
			err = f.Close()
		}
		if err != nil {
			return nil, errors.Join(err, s.set.Close())
		}
	}
	return s, nil
}

// add takes in a file's rows and columns.
func (s *source) add(f *file) {
	start := s.total
	for i, group := range f.groups {
		if group.NumRows > 0 {
			s.groups = append(s.groups, groupPlace{rowRange{s.total, s.total + group.NumRows}, f.index, i, start})
			s.total += group.NumRows
		}
	}
	for _, n := range f.columns {
		refusal := n.refusal
		if before, ok := s.united.Add(n.Field); !ok && refusal == nil {
			refusal = fmt.Errorf("it is %v here, and %v in the files before", n.Type, before)
		}
		if refusal != nil && s.refusals[n.Name] == nil {
			s.refusals[n.Name] = columnError(f.Name, n.Name, refusal)
		}
	}
	s.schema = s.united.Schema()
}

func columnError(file, column string, err error) error {
	return fmt.Errorf("%s: column %q: %w", file, column, err)
}

func (s *source) Schema() rows.Schema         { return s.set.Schema(s.schema) }
func (s *source) Close(context.Context) error { return s.set.Close() }

func (s *source) Notes() []extractor.Note { return extractor.NotesOf(s.set.Notes...) }

func (s *source) State() ([]byte, error) { return s.set.State() }

// groupAt returns the row group that holds a row.
func (s *source) groupAt(row int64) groupPlace {
	i, _ := slices.BinarySearchFunc(s.groups, row, func(g groupPlace, row int64) int {
		if g.To <= row {
			return -1
		}
		return 1
	})
	return s.groups[i]
}

// Split cuts between row groups where they are small enough to keep the parts even.
func (s *source) Split(_ context.Context, n int) (parts [][]byte, _ error) {
	var from int64
	for left := int64(n); from < s.total; left-- {
		share := (s.total - from + left - 1) / left
		to := from + share
		if g := s.groupAt(to - 1); g.To-g.From <= share/2 {
			to = g.To
		}
		parts, from = append(parts, rangeFormat.Encode(rowRange{from, to})), to
	}
	return parts, nil
}

func (s *source) Scan(_ context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	left := rowRange{0, s.total}
	if scan.Part != nil {
		left, err = rangeFormat.Decode(scan.Part)
	}
	first := left.From
	if scan.From != nil && err == nil {
		left.From, err = positionFormat.Decode(scan.From)
	}
	if err != nil {
		return nil, err
	}
	if scan.Limit > 0 && scan.Limit < left.To-left.From {
		left.To = left.From + scan.Limit
	}
	var wanted []entry.Field
	for _, f := range s.schema.Fields() {
		if !scan.Columns.Has(f.Name) {
			continue
		} else if err := s.refusals[f.Name]; err != nil {
			return nil, err
		}
		wanted = append(wanted, f)
	}
	paths, err := s.set.Select(s.schema, scan.Columns, scan.Where)
	if err != nil {
		return nil, err
	}
	return &readAhead{cutter: &cutter{
		source: s, paths: paths, wanted: rows.NewSchema(wanted...), where: scan.Where, first: first, left: left, pools: map[int]*leafPools{},
	}}, nil
}
