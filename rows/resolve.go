package rows

import (
	"strings"

	"github.com/rowmill/rowmill/entry"
)

// Resolve returns the name of the column that is meant by name. That is name itself, unless s is
// closed and lacks it, and exactly one column differs from it only in letter case or padding.
// An open schema resolves nothing, since a later row may bring the exact name.
//
// An operation resolves the names that it was given once, when it is bound. Every other method
// of Schema and [Rows] takes names exactly.
func (s Schema) Resolve(name string) string {
	if s.open || s.find(name) >= 0 {
		return name
	}
	own, fitting := name, 0
	for i := range s.fields {
		if alike(s.fields[i].Name, name) {
			own, fitting = s.fields[i].Name, fitting+1
		}
	}
	if fitting > 1 {
		return name
	}
	return own
}

// ResolveAll is [Schema.Resolve] for each name, in a new slice.
func (s Schema) ResolveAll(names []string) (own []string) {
	for _, name := range names {
		own = append(own, s.Resolve(name))
	}
	return own
}

func alike(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

// resolve is [Schema.Resolve] among the row's own keys.
func (r Row) resolve(name string) string {
	if r.chunk != nil && r.edits == nil && r.chunk.shapes.Lists == nil {
		return r.chunk.schema.Resolve(name)
	}
	var keys Schema
	for _, e := range r.Entries() {
		keys.fields = append(keys.fields, entry.Field{Name: e.Name})
	}
	return keys.Resolve(name)
}
