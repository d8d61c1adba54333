package cast

import (
	"fmt"
	"slices"
	"sort"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

func nested(j *job) rows.Column {
	c := *j.from
	if c.Type.Kind == entry.KindStruct && j.to.Kind == entry.KindMap {
		c = structToMap(j.arena, &c)
	}
	return j.parts(c, Column)
}

// A partCast casts the parts of nested values, as [Column] does.
type partCast func(a *rows.Arena, c *rows.Column, to entry.Type, fail rows.Fail) rows.Column

// parts casts what is inside c, which holds the job's rows. A part that fails fails its row.
func (j *job) parts(c rows.Column, convert partCast) rows.Column {
	if c.Type.Kind == entry.KindMap && j.to.Kind == entry.KindStruct {
		c = j.mapToStruct(&c)
	}
	out := rows.Column{Type: j.to, Len: c.Len, Valid: c.Valid, Children: make([]rows.Column, len(j.to.Fields))}
	out.Type.Fields = slices.Clone(j.to.Fields)
	var source func(k int) rows.Column
	owner := func(part int) int { return part }
	if j.to.Kind == entry.KindStruct {
		j.refuseOtherFields(&c)
		source = func(k int) rows.Column {
			if i := fieldIndex(c.Type, j.to.Fields[k].Name); i >= 0 {
				return c.Children[i]
			}
			return rows.Column{Len: c.Len}
		}
	} else {
		out.Offsets = rows.Alloc[int32](j.arena, c.Len+1)
		for i := range out.Offsets {
			out.Offsets[i] = c.Offsets[i] - c.Offsets[0]
		}
		source = func(k int) rows.Column { return c.Children[k].Slice(j.arena, int(c.Offsets[0]), int(c.Offsets[c.Len])) }
		owner = func(part int) int {
			return sort.Search(c.Len, func(i int) bool { return int(out.Offsets[i+1]) > part })
		}
	}
	for k, field := range j.to.Fields {
		out.Children[k] = convert(j.arena, new(source(k)), field.Type, func(part int, err error) bool {
			return j.fail(owner(part), fmt.Errorf("%s: %w", field.Name, cause(err)))
		})
		out.Type.Fields[k].Type = out.Children[k].Type
	}
	return out
}

func fieldIndex(t entry.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f entry.Field) bool { return f.Name == name })
}

func (j *job) noField(row int, name string) {
	j.fail(row, fmt.Errorf("%s has no field %q", j.to, name))
}

func (j *job) refuseOtherFields(c *rows.Column) {
	for k, field := range c.Type.Fields {
		if fieldIndex(j.to, field.Name) >= 0 {
			continue
		}
		for i := range c.Len {
			if !c.Children[k].IsNull(i) {
				j.noField(i, field.Name)
			}
		}
	}
}

// mapToStruct gives each of the target's fields the values under its name.
func (j *job) mapToStruct(c *rows.Column) rows.Column {
	at := make([][]int32, len(j.to.Fields))
	for k := range at {
		at[k] = slices.Repeat([]int32{-1}, c.Len)
	}
	keys, values := Column(j.arena, &c.Children[0], entry.StringType, nil), &c.Children[1]
	for i := range c.Len {
		for pair := c.Offsets[i]; pair < c.Offsets[i+1]; pair++ {
			key := keys.Text(int(pair))
			switch k := fieldIndex(j.to, key); {
			case k >= 0 && at[k][i] >= 0:
				j.fail(i, fmt.Errorf("the key %q comes twice", key))
			case k >= 0:
				at[k][i] = pair
			case !values.IsNull(int(pair)):
				j.noField(i, key)
			}
		}
	}
	out := rows.Column{Type: j.to, Len: c.Len, Valid: c.Valid}
	for k := range at {
		out.Children = append(out.Children, values.TakeOrNull(j.arena, at[k]))
	}
	return out
}

func structToMap(a *rows.Arena, c *rows.Column) rows.Column {
	keys := kernel.NewText(a, c.Len*len(c.Children), 0)
	for range c.Len {
		for _, field := range c.Type.Fields {
			keys.Add(field.Name)
		}
	}
	offsets, values := kernel.Interleave(a, c.Len, c.Children)
	children := []rows.Column{keys.Column(entry.StringType), values}
	return rows.Column{Type: entry.MapType(entry.StringType, children[1].Type), Len: c.Len, Valid: c.Valid, Offsets: offsets, Children: children}
}

func fromJSON(j *job) rows.Column {
	if j.to.Kind.IsNested() {
		return j.parts(j.openJSON(), jsonPart)
	}
	values := jsonread.Values(j.arena, j.from)
	scalars := rows.NewBitmap(j.arena, values.Len, true)
	for i := range values.Len {
		if values.Value(i).Kind() == entry.KindJSON {
			j.unfit(i)
			scalars.Clear(i)
		}
	}
	if values = kernel.Mask(j.arena, values, scalars); values.Type.Kind == entry.KindJSON {
		return rows.Column{}
	}
	return j.via(values, j.to)
}

// jsonPart reads a JSON string as the text that it holds, unless JSON is what is wanted.
func jsonPart(a *rows.Arena, c *rows.Column, to entry.Type, fail rows.Fail) rows.Column {
	if to.Kind == entry.KindString || to.Kind == entry.KindBytes || to.Kind == entry.KindAny {
		c = new(jsonread.Values(a, c))
	}
	return Column(a, c, to, fail)
}

// openJSON splits arrays into lists, or objects into maps, of raw JSON.
func (j *job) openJSON() rows.Column {
	c, isList := j.from, j.to.Kind == entry.KindList
	keys, values := kernel.NewText(j.arena, c.Len, 0), kernel.NewText(j.arena, 4*c.Len, c.Size())
	out := rows.Column{Len: c.Len, Valid: rows.NewBitmap(j.arena, c.Len, true), Offsets: rows.Zeroed[int32](j.arena, c.Len+1)}
	present := rows.Alloc[byte](j.arena, c.Size()/2)[:0] // a value takes a byte, and one after it
	add := func(value string) {
		values.Add(value)
		present = append(present, kernel.Bit(value != "null"))
	}
	for i := range c.Len {
		switch raw := c.Text(i); {
		case c.IsNull(i) || raw == "null":
			out.Valid.Clear(i)
		case isList && rawjson.IsArray(raw):
			for item := range rawjson.Items(raw) {
				add(item)
			}
		case !isList && rawjson.IsObject(raw):
			for key, value := range rawjson.Members(raw) {
				keys.Add(key)
				add(value)
			}
		default:
			j.unfit(i)
		}
		out.Offsets[i+1] = int32(len(present))
	}
	items := kernel.Mask(j.arena, values.Column(entry.JSONType), kernel.Pack(j.arena, slices.Grow(present, rows.Slack)))
	if out.Type, out.Children = entry.ListType(entry.JSONType), []rows.Column{items}; !isList {
		out.Type, out.Children = entry.MapType(entry.StringType, entry.JSONType), []rows.Column{keys.Column(entry.StringType), items}
	}
	if out.Valid.Count(c.Len) == c.Len {
		out.Valid = nil
	}
	return out
}
