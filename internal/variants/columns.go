package variants

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// Columns unites the columns of several files, flows or chunks by name, in order of first appearance.
// The zero value has none.
type Columns struct {
	Fields []entry.Field
	index  map[string]int
}

// Add adds a column, or widens the one of its name. If no type holds both, it changes nothing
// and returns the type so far.
func (c *Columns) Add(f entry.Field) (before entry.Type, ok bool) {
	k, known := c.index[f.Name]
	if !known {
		if c.index == nil {
			c.index = map[string]int{}
		}
		c.index[f.Name], c.Fields = len(c.Fields), append(c.Fields, f)
		return entry.NullType, true
	}
	before = c.Fields[k].Type
	common, ok := cast.Common(before, f.Type)
	if ok {
		c.Fields[k].Type = common
	}
	return before, ok
}

// Mix is like [Columns.Add], and gives the type any to a column whose types have nothing in common.
func (c *Columns) Mix(fields ...entry.Field) {
	for _, f := range fields {
		c.addOr(f, entry.AnyType)
	}
}

func (c *Columns) addOr(f entry.Field, otherwise entry.Type) {
	if _, ok := c.Add(f); !ok {
		c.Fields[c.index[f.Name]].Type = otherwise
	}
}

// Has reports whether a column of this name was added.
func (c *Columns) Has(name string) bool {
	_, known := c.index[name]
	return known
}

// Schema returns the columns so far.
func (c *Columns) Schema() rows.Schema { return rows.NewSchema(slices.Clone(c.Fields)...) }
