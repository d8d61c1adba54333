package postgres

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// encode makes tuples of a chunk.
func (t *target) encode(chunk rows.Rows, a *rows.Arena, report rows.Fail) (tuples, error) {
	schema := t.loaded(t.setup.Schema)
	for _, name := range t.loaded(chunk.Schema()).Names() {
		if schema.Index(name) < 0 {
			schema = schema.With(name, entry.AnyType)
		}
	}
	if err := t.admit(t.table, schema.Names()); err != nil {
		return tuples{}, err
	}
	good := rows.NewBitmap(a, chunk.Len(), true)
	fail := func(row int, err error) bool {
		good.Clear(row)
		report(row, err)
		return true // a later column may fail an earlier row
	}
	for _, key := range t.keys {
		values := chunk.ColumnOrNull(key)
		for i := range values.Len {
			if values.IsNull(i) {
				fail(i, &rows.ValueError{Column: key, Err: errors.New("the key is null")})
			}
		}
	}
	var feeds []*feed
	for _, f := range schema.Fields() {
		feeds = append(feeds, t.feeds(a, f, chunk.ColumnOrNull(f.Name), fail)...)
	}
	return weave(a, feeds, good, chunk.Len(), !t.straight, fail), nil
}

// feeds converts a column. One that the table lacks, or has no type for, is sent in each type that its values have.
func (t *target) feeds(a *rows.Arena, f entry.Field, values rows.Column, fail rows.Fail) []*feed {
	document := f.Type.Kind == entry.KindAny
	for _, typed := range []*table{&t.table, &t.model} {
		if c, ok := typed.column(f.Name); ok && !typed.isUntyped(f.Name) {
			return []*feed{newFeed(a, f.Name, c.pgType, values, document, fail)}
		}
	}
	if !document && f.Type.Kind != entry.KindNull {
		return []*feed{newFeed(a, f.Name, naturalType(f.Type), values, false, fail)}
	}
	feeds := []*feed{{field: field{Column: f.Name}, values: rows.Column{Len: values.Len}}}
	if !document {
		return feeds
	}
	tags, variants := values.Variants(a)
	// Variants that share a type on the server, such as decimals of two scales, share a field.
	types := each(variants, func(v rows.Column) pgType {
		natural := naturalType(v.Type)
		natural.sql = natural.bare
		return natural
	})
	for k := 1; k < len(types); k++ {
		if slices.IndexFunc(types[1:], func(t pgType) bool { return t.sql == types[k].sql }) != k-1 {
			continue
		}
		keep := rows.NewBitmap(a, values.Len, false)
		for i, tag := range tags {
			if tag > 0 && types[tag].sql == types[k].sql {
				keep.Set(i)
			}
		}
		if keep.Count(values.Len) > 0 {
			feeds = append(feeds, newFeed(a, f.Name, types[k], kernel.Mask(a, values, keep), true, fail))
		}
	}
	return feeds
}

// declared returns the fields that the schema gives even if no row comes.
func (t *target) declared() (fields []field) {
	for _, f := range t.loaded(t.setup.Schema).Fields() {
		for _, feed := range t.feeds(nil, f, rows.Column{}, nil) {
			fields = append(fields, feed.field)
		}
	}
	return fields
}
