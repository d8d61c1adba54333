package parquet

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// A variant is the values of one type in one column. Each is staged as a column of its own, and
// widened once, when all are known. So the result does not depend on how the rows were chunked.
type variant struct {
	entry.Field
	// Filled means that it has a value that is not null.
	Filled bool `json:"filled"`
}

// A catalog is the columns that have been seen, in order of first appearance.
type catalog struct {
	Names    []string  `json:"names"`
	Variants []variant `json:"variants"`
}

// unite returns the columns that hold the values of all the catalogs.
func unite(catalogs ...catalog) []entry.Field {
	var fields []entry.Field
	index, filled := map[string]int{}, map[string]bool{}
	for _, c := range catalogs {
		for _, name := range c.Names {
			if _, known := index[name]; !known {
				index[name], fields = len(fields), append(fields, entry.Field{Name: name})
			}
		}
		for _, v := range c.Variants {
			filled[v.Name] = filled[v.Name] || v.Filled
		}
	}
	for _, c := range catalogs {
		for _, v := range c.Variants {
			if t := &fields[index[v.Name]].Type; v.Filled || !filled[v.Name] {
				var ok bool
				if *t, ok = cast.Common(*t, v.Type); !ok {
					*t = entry.JSONType
				}
			}
		}
	}
	return fields
}

// storable reports whether Parquet has the type as it is.
func storable(t entry.Type) bool {
	return t.Kind != entry.KindAny && (t.Kind != entry.KindStruct || len(t.Fields) > 0) &&
		!slices.ContainsFunc(t.Fields, func(f entry.Field) bool { return !storable(f.Type) })
}

// splitVariants returns c as columns of storable types. A row is null in all of them but one at most.
func splitVariants(a *rows.Arena, c rows.Column) (columns []rows.Column, err error) {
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
		if storable(columns[k].Type) {
			continue
		}
		t, ok := cast.CommonOf(&columns[k])
		if !ok || !storable(t) {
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
		return castAll(a, c, to)
	}
	out = format.JSON(a, c, keepFirst(&err))
	return out, err
}

// layOut returns the node of a field as it is written, with its leaves numbered from 0.
func layOut(f entry.Field) (*node, error) {
	fields := []entry.Field{f}
	metadata, err := arrowMetadata(fields)
	if err != nil {
		return nil, err
	}
	parsed, err := parseFooter(&fileMeta{Schema: schemaElements(fields), KeyValueMetadata: metadata})
	if err != nil {
		return nil, err
	}
	return parsed.columns[0], parsed.columns[0].refusal
}
