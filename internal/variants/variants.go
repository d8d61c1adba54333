// Package variants gives each column of a table one type, where the values that come differ in type.
package variants

import (
	"errors"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// ErrNoColumns refuses rows that no table can hold.
var ErrNoColumns = errors.New("the rows have no columns, so they cannot be written as a table")

// A Variant is the values of one type in one column. Each is staged as a column of its own, and
// widened once, when all are known. So the result does not depend on how the rows were chunked.
type Variant struct {
	entry.Field
	// Filled means that it has a value that is not null.
	Filled bool `json:"filled"`
}

// A Catalog is the columns that have been seen, in order of first appearance.
type Catalog struct {
	Names    []string  `json:"names"`
	Variants []Variant `json:"variants"`
}

// Declared returns the catalog of a schema, which is empty if that is open.
func Declared(schema rows.Schema) (c Catalog) {
	if schema.IsOpen() {
		return c
	}
	for _, f := range schema.Fields() {
		if c.Names = append(c.Names, f.Name); Storable(f.Type) {
			c.Variants = append(c.Variants, Variant{Field: f})
		}
	}
	return c
}

// Unite returns the columns that hold the values of all the catalogs.
func Unite(catalogs ...Catalog) []entry.Field {
	var united Columns
	filled := map[string]bool{}
	for _, c := range catalogs {
		for _, name := range c.Names {
			united.Add(entry.Field{Name: name})
		}
		for _, v := range c.Variants {
			filled[v.Name] = filled[v.Name] || v.Filled
		}
	}
	for _, c := range catalogs {
		for _, v := range c.Variants {
			if v.Filled || !filled[v.Name] {
				united.addOr(v.Field, entry.JSONType)
			}
		}
	}
	return united.Fields
}

// Storable reports whether a table has the type as it is.
func Storable(t entry.Type) bool {
	return t.Kind != entry.KindAny && (t.Kind != entry.KindStruct || len(t.Fields) > 0) &&
		!slices.ContainsFunc(t.Fields, func(f entry.Field) bool { return !Storable(f.Type) })
}

// Split returns c as columns of storable types. A row is null in all of them but one at most.
func Split(a *rows.Arena, c rows.Column) (columns []rows.Column, err error) {
	if columns = []rows.Column{c}; c.Type.Kind == entry.KindAny {
		columns = nil
		for tag := 1; tag < len(c.Children); tag++ {
			valid := rows.NewBitmap(a, c.Len, false)
			for i, own := range c.Tags {
				if int(own) == tag {
					valid.Set(i)
				}
			}
			columns = append(columns, c.Children[tag].Spread(a, valid, c.Len))
		}
	}
	for k := range columns {
		if Storable(columns[k].Type) {
			continue
		}
		t, ok := cast.CommonOf(&columns[k])
		if !ok || !Storable(t) {
			t = entry.JSONType
		}
		if columns[k], err = widen(a, &columns[k], t); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(columns, func(c rows.Column) bool { return c.Type.Kind == entry.KindNull }), nil
}

// widen is a cast in which text becomes a JSON string, and is never parsed.
func widen(a *rows.Arena, c *rows.Column, to entry.Type) (out rows.Column, err error) {
	if to.Kind != entry.KindJSON || c.Type.Kind == entry.KindJSON {
		return cast.All(a, c, to)
	}
	out = format.JSON(a, c, cast.KeepFirst(&err))
	return out, err
}

// Merge makes one column of n rows from those that [Split] gave, widened to the type from [Unite].
func Merge(columns []rows.Column, to entry.Type, n int) (_ rows.Column, err error) {
	var parts []kernel.Part
	for _, own := range columns {
		at := own.Valid
		if at == nil {
			at = rows.NewBitmap(nil, n, true)
		}
		part := kernel.Part{Rows: at.Indexes(nil, n)}
		if len(part.Rows) == 0 {
			continue
		}
		if part.Values, err = widen(nil, new(own.Take(nil, part.Rows)), to); err != nil {
			return own, err
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return rows.NullColumn(nil, to, n), nil
	}
	return kernel.Merge(nil, n, parts), nil
}

// Own copies text that may share a chunk's memory.
func Own(f entry.Field) entry.Field {
	f.Name, f.Type.Zone, f.Type.Fields = strings.Clone(f.Name), strings.Clone(f.Type.Zone), slices.Clone(f.Type.Fields)
	for k := range f.Type.Fields {
		f.Type.Fields[k] = Own(f.Type.Fields[k])
	}
	return f
}
