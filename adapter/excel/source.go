package excel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// sampleCells is about how many cells the types are guessed from.
const sampleCells = 20_000

type column struct {
	Name     string      `json:"name"`
	Declared *entry.Type `json:"declared,omitempty"`
	Evidence evidence    `json:"evidence"`
}

func (c *column) guessed() bool { return c.Declared == nil && !c.Evidence.final() }

func (c *column) typ() entry.Type {
	if c.Declared != nil {
		return *c.Declared
	}
	return c.Evidence.narrowest()
}

type state struct {
	Files   []storage.File `json:"files"`
	Layouts []layout       `json:"layouts"`
	Columns []column       `json:"columns"`
	// Settled means that no row that will be read can change a type.
	Settled  bool     `json:"settled"`
	Detected []string `json:"detected"`
}

var stateFormat = stored.Format[state]{Name: "state of an Excel source", Version: 1}

type source struct {
	filescan.Files
	state
	options options

	met filescan.Notes
	// last spares reading a lone file's shared text again for each pass.
	last atomic.Pointer[sharedText]
}

// Open implements [extractor.Extractor].
func (e Extractor) Open(ctx context.Context, saved []byte) (extractor.Source, error) {
	s, err := &source{options: e.options}, errors.Join(e.err, cast.CheckSchema(e.options.header.Schema))
	if saved != nil && err == nil {
		s.state, err = stateFormat.Decode(saved)
	}
	if err == nil {
		s.Set, err = e.input.Open(ctx, s.state.Files)
	}
	if err != nil {
		return nil, err
	}
	if saved == nil {
		if err := s.guess(ctx); err != nil {
			return nil, errors.Join(err, s.Close(ctx))
		}
	}
	return s, nil
}

// guess finds each sheet's table, and types the columns by the start of the input.
func (s *source) guess(ctx context.Context) error {
	s.state = state{Files: s.Set.Files, Settled: true}
	var table csvread.Table
	left := sampleCells
	for file := range s.Set.Files {
		err := s.withSheet(ctx, file, func(o *openSheet) error {
			if err := s.addTable(ctx, o, &table); err != nil || !s.Settled {
				return err
			}
			var err error
			s.Settled, err = s.observe(ctx, o, file, func(g *grid) (int, bool) {
				more := left > 0
				left -= len(g.cells) + len(g.numbers)
				return len(g.numbers), more
			})
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := table.Declare(&s.options.header); err != nil {
		return err
	}
	s.addColumns(&table)
	for k := range s.Columns {
		s.Columns[k].Declared = table.Columns[k].Declared
	}
	return nil
}

func (s *source) withSheet(ctx context.Context, file int, use func(*openSheet) error) error {
	o, err := s.openSheet(ctx, file)
	if err != nil {
		return err
	}
	return errors.Join(o.blame(use(o)), o.Close())
}

func (s *source) addTable(ctx context.Context, o *openSheet, table *csvread.Table) error {
	first := s.options.skip + 1
	h, err := o.readHead(ctx, first)
	if err != nil {
		return err
	}
	header, l, err := h.detect(&s.options.header, first)
	if err == nil {
		err = table.Add(header)
	}
	if err != nil {
		return err
	}
	l.Columns = table.Files[len(table.Files)-1].Columns
	s.Layouts = append(s.Layouts, l)
	s.addColumns(table)
	if len(o.sheets) > 1 && s.options.sheetName == "" && s.options.sheetNumber == 0 {
		s.Detected = append(s.Detected, fmt.Sprintf("%s: only this one of the sheets %q is read; choose another with Sheet", o.source, o.sheetNames()))
	}
	for _, note := range header.Notes {
		s.Detected = append(s.Detected, o.source+": "+note)
	}
	return nil
}

func (s *source) addColumns(table *csvread.Table) {
	for _, c := range table.Columns[len(s.Columns):] {
		s.Columns = append(s.Columns, column{Name: c.Name})
	}
}

// observe adds the evidence of a sheet's rows: of as many of each grid as take says, until it
// says to stop. It reports whether it saw them all. Damage is left for the scan to report.
func (s *source) observe(ctx context.Context, o *openSheet, file int, take func(*grid) (int, bool)) (bool, error) {
	l := &s.Layouts[file]
	merges, err := s.merges(ctx, o, l)
	if err != nil {
		return false, err
	}
	ended, err := o.grids(ctx, len(l.Columns), l.First, func(g *grid) bool {
		n, goOn := take(g)
		g.fill(merges, l)
		for _, c := range g.cells {
			if k := int(c.column) - l.Left; int(c.row) < n && k >= 0 && k < len(l.Columns) {
				s.Columns[l.Columns[k]].Evidence |= 1 << c.kind
			}
		}
		return goOn
	})
	if isRowError(err) {
		return false, nil
	}
	return ended, err
}

func isRowError(err error) bool {
	_, ok := errors.AsType[*rowError](err)
	return ok
}

func (s *source) merges(ctx context.Context, o *openSheet, l *layout) ([]merge, error) {
	if !s.options.fillMerged {
		return nil, nil
	}
	return o.merges(ctx, l)
}

func (s *source) Guessing() bool {
	return !s.Settled && slices.ContainsFunc(s.Columns, func(c column) bool { return c.guessed() })
}

func (s *source) Survey(ctx context.Context, scan extractor.Scan, _ int) error {
	left := int64(math.MaxInt64)
	if scan.Limit > 0 {
		left = scan.Limit
	}
	needed := func(c column) bool { return c.guessed() && scan.Columns.Has(c.Name) }
	for file := 0; file < len(s.Layouts) && left > 0 && slices.ContainsFunc(s.Columns, needed); file++ {
		err := s.withSheet(ctx, file, func(o *openSheet) error {
			_, err := s.observe(ctx, o, file, func(g *grid) (int, bool) {
				n := min(int64(len(g.numbers)), left)
				left -= n
				return int(n), left > 0
			})
			return err
		})
		if err != nil {
			return err
		}
	}
	s.Settled = true
	return nil
}

func (s *source) own() rows.Schema {
	fields := make([]entry.Field, len(s.Columns))
	for k := range s.Columns {
		fields[k] = entry.Field{Name: s.Columns[k].Name, Type: s.Columns[k].typ()}
	}
	return rows.NewSchema(fields...)
}

func (s *source) Schema() rows.Schema { return s.Set.Schema(s.own()) }
func (s *source) State() ([]byte, error) {
	if !s.Set.Resumable() {
		return nil, nil
	}
	return stateFormat.Encode(s.state), nil
}

func (s *source) Notes() []extractor.Note {
	notes := slices.Concat(s.Set.Notes, s.Detected, s.met.Sorted())
	for _, c := range s.Columns {
		if c.Declared == nil && c.Evidence.final() && c.Evidence&valueKinds != 1<<isText {
			notes = append(notes, fmt.Sprintf("column %q is text, since its cells differ in type; to convert them, use Schema", c.Name))
		}
	}
	return extractor.NotesOf(notes...)
}
