package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rowmill/rowmill/entry"
)

// A Schema is an immutable list of named, typed columns.
//
// In a flow, a closed schema lists every column, so mistakes are found before the run.
// An open one, as of documents, may gain columns with any chunk. In either, a column of
// type any has whatever types its values bring.
type Schema struct {
	fields []entry.Field
	index  map[string]int // only where a search would be slow
	open   bool
}

const maxSearched = 16

// NewSchema returns a closed schema that keeps fields, whose names must differ.
func NewSchema(fields ...entry.Field) Schema {
	s := Schema{fields: fields}
	if len(fields) > maxSearched {
		s.index = make(map[string]int, len(fields))
		for i, f := range fields {
			s.index[f.Name] = i
		}
	}
	return s
}

// OpenSchema returns a schema of which nothing is known before the rows arrive.
func OpenSchema() Schema { return Schema{open: true} }

// IsOpen reports whether chunks may bring columns that s does not list.
func (s Schema) IsOpen() bool { return s.open }

// Fields returns the columns. The caller must not change them.
func (s Schema) Fields() []entry.Field { return s.fields }

// WithFields returns a schema of other fields that is open if s is.
func (s Schema) WithFields(fields ...entry.Field) Schema {
	out := NewSchema(fields...)
	out.open = s.open
	return out
}

// Len returns the number of columns.
func (s Schema) Len() int { return len(s.fields) }

// Names returns the columns' names.
func (s Schema) Names() []string { return fieldNames(s.fields) }

// Index returns the position of the named column, or -1.
func (s Schema) Index(name string) int { return s.find(name) }

func (s *Schema) find(name string) int {
	if s.index != nil {
		if i, ok := s.index[name]; ok {
			return i
		}
		return -1
	}
	for i := range s.fields {
		if own := s.fields[i].Name; len(own) == len(name) && (own == "" || own[0] == name[0] && own == name) {
			return i
		}
	}
	return -1
}

// Type returns the named column's type: any, where an open schema does not list it.
// A closed schema that lacks it gives a [*ColumnError].
func (s Schema) Type(name string) (entry.Type, error) {
	if i := s.Index(name); i >= 0 {
		return s.fields[i].Type, nil
	}
	if s.open {
		return entry.AnyType, nil
	}
	return entry.Type{}, &ColumnError{Name: name, Known: s.Names()}
}

// With returns s with the named column retyped, or added at the end.
func (s Schema) With(name string, t entry.Type) Schema {
	return s.WithFields(put(s.fields, s.Index(name), entry.Field{Name: name, Type: t})...)
}

// Keep returns s with the columns whose names it accepts.
func (s Schema) Keep(accept func(name string) bool) Schema {
	return s.WithFields(slices.DeleteFunc(slices.Clone(s.fields), func(f entry.Field) bool { return !accept(f.Name) })...)
}

// Equal reports whether s and t list the same columns in the same order.
func (s Schema) Equal(t Schema) bool { return slices.EqualFunc(s.fields, t.fields, entry.Field.Equal) }

func (s Schema) String() string {
	parts := make([]string, 0, len(s.fields)+1)
	for _, f := range s.fields {
		parts = append(parts, f.String())
	}
	if s.open {
		parts = append(parts, "…")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// put returns a copy of s with v at i, or at the end if i is negative.
func put[T any](s []T, i int, v T) []T {
	out := append(make([]T, 0, len(s)+1), s...)
	if i < 0 {
		return append(out, v)
	}
	out[i] = v
	return out
}

func fieldNames(fields []entry.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// nameIndex numbers names in the order in which they are first added.
type nameIndex struct {
	names []string
	index map[string]int32
}

func (n *nameIndex) add(name string) int32 {
	i, ok := n.index[name]
	if !ok {
		if n.index == nil {
			n.index = map[string]int32{}
		}
		i = int32(len(n.names))
		n.index[name], n.names = i, append(n.names, name)
	}
	return i
}

// A ColumnError says that a column does not exist.
type ColumnError struct {
	Name  string
	Known []string // the columns that do
}

func (e *ColumnError) Error() string {
	if len(e.Known) == 0 {
		return fmt.Sprintf("no column %q: there are no columns", e.Name)
	}
	if fitting := slices.DeleteFunc(slices.Clone(e.Known), func(own string) bool { return !alike(own, e.Name) }); len(fitting) > 1 {
		return fmt.Sprintf("no column %q; it could mean %q or %q", e.Name, fitting[0], fitting[1])
	}
	flattened := func(own string) bool { return strings.Contains(own, ".") }
	if outer, path, ok := strings.Cut(e.Name, "."); ok && slices.Contains(e.Known, outer) && !slices.ContainsFunc(e.Known, flattened) {
		return fmt.Sprintf("no column %q; to look inside %q, use Flatten or Col(%[2]q).Get(%q)", e.Name, outer, path)
	}
	distance := func(name string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(e.Name))
	}
	nearest := slices.MinFunc(e.Known, func(a, b string) int { return distance(a) - distance(b) })
	return fmt.Sprintf("no column %q; the nearest is %q", e.Name, nearest)
}
