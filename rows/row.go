package rows

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
)

// A Row is an immutable list of entries with distinct names. The zero value has none.
//
// A row of a chunk is a view of it plus the entries set since, so it keeps the whole chunk
// in memory; [Row.Clone] detaches it.
type Row struct {
	chunk *chunk
	index int
	edits *edit
}

// An edit sets or removes one entry. Edits are linked from the latest back.
type edit struct {
	entry.Entry
	removed bool
	before  *edit
}

// NewRow returns a row of entries. Of two with one name, the later wins.
func NewRow(entries ...entry.Entry) Row { return Row{}.With(entries...) }

// With returns the row with each entry replaced in its place, or added at the end.
func (r Row) With(entries ...entry.Entry) Row {
	if len(entries) == 1 { // which allocates faster than a slice
		r.edits = &edit{Entry: entries[0], before: r.edits}
		return r
	}
	edits := make([]edit, len(entries))
	for i := range edits {
		edits[i].Entry, edits[i].before = entries[i], r.edits
		r.edits = &edits[i]
	}
	return r
}

// Without returns the row without the named entries.
func (r Row) Without(names ...string) Row {
	for _, name := range names {
		r.edits = &edit{Entry: entry.Null(name), removed: true, before: r.edits}
	}
	return r
}

// Err returns a [*ValueError] if a value that was set on the row has an [entry.Value.Err],
// or a name that is not UTF-8.
func (r Row) Err() error {
	for e := r.edits; e != nil; e = e.before {
		if err := e.Err(); err != nil {
			return &ValueError{Column: e.Name, Err: err}
		}
		if !utf8.ValidString(e.Name) {
			return CheckName(e.Name)
		}
	}
	return nil
}

// CheckName returns a [*ValueError] if name cannot be a column's.
func CheckName(name string) error {
	if !utf8.ValidString(name) {
		return &ValueError{Column: name, Err: errors.New("the name is not UTF-8 text")}
	}
	return nil
}

// Get returns the named value, and whether the row has that key.
func (r Row) Get(name string) (entry.Value, bool) {
	for e := r.edits; e != nil; e = e.before {
		if e.Name == name {
			return e.Value, !e.removed
		}
	}
	if r.chunk == nil {
		return entry.Value{}, false
	}
	k := r.chunk.schema.find(name)
	if k < 0 {
		return entry.Value{}, false
	}
	v, shapes := r.chunk.columns[k].Value(r.index), &r.chunk.shapes
	return v, !v.IsNull() || shapes.Lists == nil || slices.Contains(shapes.Lists[shapes.At(r.index)], int32(k))
}

// Entries returns the row's entries in order.
func (r Row) Entries() []entry.Entry {
	var entries []entry.Entry
	if c := r.chunk; c != nil {
		shapes := Rows{c}.Shapes()
		for _, k := range shapes.Lists[shapes.At(r.index)] {
			entries = append(entries, entry.Entry{Name: c.schema.fields[k].Name, Value: c.columns[k].Value(r.index)})
		}
	}
	for _, e := range r.edits.inOrder(nil) {
		entries = apply(entries, slices.IndexFunc(entries, func(old entry.Entry) bool { return old.Name == e.Name }), e.Entry, e.removed)
	}
	return entries
}

// apply makes an edit to a list in which its key is at i, or is absent if i is negative.
func apply[T any](list []T, i int, v T, removed bool) []T {
	switch {
	case i >= 0 && removed:
		return slices.Delete(list, i, i+1)
	case i >= 0:
		list[i] = v
	case !removed:
		return append(list, v)
	}
	return list
}

func (e *edit) inOrder(buffer []*edit) []*edit {
	for buffer = buffer[:0]; e != nil; e = e.before {
		buffer = append(buffer, e)
	}
	slices.Reverse(buffer)
	return buffer
}

// Clone returns the row in memory of its own.
func (r Row) Clone() Row {
	entries := r.Entries()
	for i := range entries {
		entries[i].Value = entries[i].Clone()
	}
	return NewRow(entries...)
}

// Equal reports whether r and s have equal entries in the same order.
func (r Row) Equal(s Row) bool { return slices.EqualFunc(r.Entries(), s.Entries(), entry.Entry.Equal) }
