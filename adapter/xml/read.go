// Package xml reads and writes XML, an element a row.
//
// A row's columns are its element's children and attributes:
//
//	<order id="7"><note>Rush</note><item sku="a">2</item><item sku="b">1</item></order>
//
// has the columns @id and note, which are text, and item, which is the JSON
// [{"@sku":"a","#text":"2"},{"@sku":"b","#text":"1"}]. [Write] does the reverse.
// No entity is expanded other than XML's own five, and nothing is fetched.
package xml

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An Extractor streams the elements of XML files as rows. Its schema is open, and values are text
// unless [Extractor.Schema] says otherwise.
type Extractor struct {
	input      fileset.Input
	path       string
	schema     rows.Schema
	lists      []string
	namespaces []binding
	allowEmpty bool
	maxRecord  int
}

const (
	rootChildren                       = "/*/*"
	defaultMaxRecord, largestMaxRecord = 32 << 20, 256 << 20
)

// Read reads the files that path names, which may be a glob or a folder. The rows are the children of the root.
func Read(path string) Extractor {
	return Extractor{input: fileset.Path(path), path: rootChildren, maxRecord: defaultMaxRecord}
}

// ReadFrom is like [Read], for one document in r.
func ReadFrom(r io.Reader) Extractor {
	return Extractor{input: fileset.Reader(r), path: rootChildren, maxRecord: defaultMaxRecord}
}

// Store looks for the path in s, and not on the local disk.
func (e Extractor) Store(s storage.Store) Extractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column of this name, with each row's file.
func (e Extractor) FileColumn(name string) Extractor {
	e.input.FileColumn = name
	return e
}

// Elements says which elements are the rows: "/rss/channel/item" from the root, or "item" at any
// depth. A * stands for any name, and a name without a prefix matches one with any.
func (e Extractor) Elements(path string) Extractor {
	e.path = path
	return e
}

// AllowEmpty gives no rows for a document in which the root has children, and yet the path matches
// nothing. By default that is an error, since the path is likely to be wrong.
func (e Extractor) AllowEmpty() Extractor {
	e.allowEmpty = true
	return e
}

// Schema declares the types of some columns. A value that its type cannot hold fails its row.
// In a column that is not text, the spaces around a value are dropped, and an empty one is null.
func (e Extractor) Schema(s rows.Schema) Extractor {
	e.schema = s
	return e
}

// Lists names elements that give a list even where they come only once, at any depth.
func (e Extractor) Lists(names ...string) Extractor {
	e.lists = slices.Concat(e.lists, names)
	return e
}

// Namespace gives the names in a namespace this prefix, which may be empty, whichever a document uses.
func (e Extractor) Namespace(prefix, uri string) Extractor {
	e.namespaces = append(slices.Clip(e.namespaces), binding{prefix, uri})
	return e
}

// MaxRecordSize sets the most bytes that one row's element may take. The default is 32 MiB, and the most 256 MiB.
func (e Extractor) MaxRecordSize(n int) Extractor {
	e.maxRecord = n
	return e
}

func (e Extractor) String() string { return fmt.Sprintf("XML(%s, %s)", e.input, e.path) }

type source struct {
	filescan.Files
	options  Extractor
	steps    []string
	anchored bool // the steps start at the root
	own      rows.Schema
	met      filescan.Notes
}

// Open implements [extractor.Extractor].
func (e Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	s := &source{options: e, own: rows.OpenSchema().WithFields(e.schema.Fields()...)}
	path, anchored := strings.CutPrefix(strings.TrimPrefix(e.path, "//"), "/")
	s.steps, s.anchored = strings.Split(path, "/"), anchored
	switch {
	case slices.Contains(s.steps, "") || strings.ContainsAny(path, "[]@()"):
		err = fmt.Errorf("the Elements path %q must be names or * with a / between them", e.path)
	case e.maxRecord < 1 || e.maxRecord > largestMaxRecord:
		err = fmt.Errorf("MaxRecordSize is %d, and must be from 1 to %d", e.maxRecord, largestMaxRecord)
	}
	if err = errors.Join(err, cast.CheckSchema(e.schema)); err == nil {
		s.Set, err = e.input.Reopen(ctx, saved)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) Schema() rows.Schema    { return s.Set.Schema(s.own) }
func (s *source) State() ([]byte, error) { return s.Set.State() }

func (s *source) Notes() []extractor.Note {
	return extractor.NotesOf(slices.Concat(s.Set.Notes, s.met.Sorted())...)
}

func (s *source) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	s.Set.LastPass()
	return s.Cutter(s.own, scan, func(ctx context.Context, file int) (filescan.File, error) {
		r, err := s.Set.Decompressed(ctx, file)
		if err != nil {
			return nil, err
		}
		d := &document{source: s, Closer: r, name: s.Set.Files[file].Name, wanted: scan.Columns.With(s.own.Names()...), line: 1}
		if d.In, err = asUTF8(r); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", d.name, err), r.Close())
		}
		return d, nil
	})
}
