package fileset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Schema returns the files' own columns, then their folders', then the file column.
// An open schema does not list the folders', since any row may bring its own value.
func (s *Set) Schema(own rows.Schema) rows.Schema {
	for _, k := range s.keys {
		if t, err := own.Type(k.Name); !own.IsOpen() && (err != nil || t.Kind == entry.KindNull) {
			own = own.With(k.Name, k.Type)
		}
	}
	if name := s.input.FileColumn; name != "" && own.Index(name) < 0 {
		own = own.With(name, entry.StringType)
	}
	return own
}

// Sieve returns sieve, or nil if it looks at a column that paths give.
func (s *Set) Sieve(sieve *rows.Sieve) *rows.Sieve {
	if sieve == nil || s.input.FileColumn != "" && sieve.Columns.Has(s.input.FileColumn) ||
		slices.ContainsFunc(s.keys, func(k key) bool { return sieve.Columns.Has(k.Name) }) {
		return nil
	}
	return sieve
}

// A Selection is what one scan needs of the files' paths. The zero value skips and adds nothing.
type Selection struct {
	set        *Set
	schema     rows.Schema
	keys       []key
	fileColumn string
	skipped    []bool
}

// Select prepares a scan of these columns, in which every needed row meets the conditions.
func (s *Set) Select(own rows.Schema, columns rows.ColumnSet, where []rows.Condition) (Selection, error) {
	sel := Selection{set: s, schema: s.Schema(own)}
	if name := s.input.FileColumn; name != "" && (own.Index(name) >= 0 || s.key(name) != nil) {
		return Selection{}, errTaken(name)
	} else if columns.Has(name) {
		sel.fileColumn = name
	}
	for _, k := range s.keys {
		if columns.Has(k.Name) {
			sel.keys = append(sel.keys, k)
		}
	}
	for _, c := range where {
		if c.Column == s.input.FileColumn || s.key(c.Column) != nil && (own.IsOpen() || own.Index(c.Column) < 0) {
			sel.skipFailing(c)
		}
	}
	return sel, nil
}

func errTaken(name string) error {
	return fmt.Errorf("the rows have a column %q already; give FileColumn another name", name)
}

func (s *Set) key(name string) *key {
	if k := slices.IndexFunc(s.keys, func(k key) bool { return k.Name == name }); k >= 0 {
		return &s.keys[k]
	}
	return nil
}

func (s *Selection) skipFailing(c rows.Condition) {
	if s.skipped == nil {
		s.skipped = make([]bool, len(s.set.Files))
	}
	k := s.set.key(c.Column)
	for file := range s.skipped {
		v, known := s.fileName(file), c.Column != ""
		if k != nil {
			var err error
			v, known, err = s.value(k, file)
			known = known && err == nil && (k.apart[file] || !s.schema.IsOpen()) // else a row may have a value of its own
		}
		s.skipped[file] = s.skipped[file] || known && !c.MayMatch(rows.SummaryOf(v))
	}
}

func (s *Selection) fileName(file int) entry.Value {
	return entry.String("", strings.ToValidUTF8(s.set.Files[file].Name, "\uFFFD")).Value
}

// value returns what a file's folders give its rows, if anything.
func (s *Selection) value(k *key, file int) (v entry.Value, given bool, err error) {
	text, given := k.texts[file]
	if !given || text.IsNull() {
		return v, given || !s.schema.IsOpen(), nil
	}
	t, _ := s.schema.Type(k.Name)
	if t.Kind == entry.KindAny {
		t = k.Type
	}
	if v, err = cast.Value(text, t); err != nil {
		err = fmt.Errorf("%s: the folder of column %q: %w", s.set.Files[file].Name, k.Name, err)
	}
	return v, true, err
}

// Skips reports whether a file's path shows that none of its rows is needed.
func (s *Selection) Skips(file int) bool { return s.skipped != nil && s.skipped[file] }

// Complete replaces each of a file's chunks with one that has the columns from the file's path.
// A row's own value wins over its folder's, unless it is null.
func (s *Selection) Complete(file int, chunks []rows.Rows) error {
	for i, chunk := range chunks {
		for k := range s.keys {
			if v, given, err := s.value(&s.keys[k], file); err != nil {
				return err
			} else if given {
				chunk = s.fill(chunk, s.keys[k].Name, v)
			}
		}
		if s.fileColumn != "" {
			if chunk.Schema().Index(s.fileColumn) >= 0 {
				return fmt.Errorf("%s: %w", s.set.Files[file].Name, errTaken(s.fileColumn))
			}
			chunk = s.fill(chunk, s.fileColumn, s.fileName(file))
		}
		chunks[i] = chunk
	}
	return nil
}

// fill puts v in the named column wherever that has no value.
func (s *Selection) fill(chunk rows.Rows, name string, v entry.Value) rows.Rows {
	a, n, own := chunk.Arena(), chunk.Len(), chunk.ColumnOrNull(name)
	present := kernel.Present(a, &own, n)
	kept := present.Indexes(a, n)
	if t, _ := s.schema.Type(name); v.IsNull() && len(kept) == 0 && t.Kind != entry.KindAny {
		return chunk.With(name, rows.NullColumn(a, t, n))
	} else if v.IsNull() || len(kept) == n && n > 0 {
		return chunk.With(name, own)
	}
	one := rows.ColumnOf(a, []entry.Value{v})
	if len(kept) == 0 {
		return chunk.With(name, kernel.Repeat(a, one, n))
	}
	lacking := kernel.AndNot(a, nil, present, n).Indexes(a, n)
	return chunk.With(name, kernel.Merge(a, n, []kernel.Part{
		{Values: own.Take(a, kept), Rows: kept}, {Values: kernel.Repeat(a, one, len(lacking)), Rows: lacking},
	}))
}
