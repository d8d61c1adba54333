// Package profile sums up columns in one pass and in bounded memory.
//
// Chunks are digested on any core and added in order. What is estimated depends only on the values
// and their places, so the result is the same however the rows are cut into chunks.
package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

const (
	// The first columns keep more values for their estimates than the rest, so that a wide table fits in memory.
	firstColumns         = 256
	firstSize, laterSize = 10_000, 1_000
	mostColumns          = 20_000
)

// A Profile holds what has been seen of a flow's rows.
type Profile struct {
	schema  rows.Schema
	census  bool // only types and nulls are counted
	rows    int64
	columns []*column
	samples *schedule // of the next column
	byName  sync.Map  // of *column, which digests look up while chunks are added
}

// New returns a profile that can give a description.
func New(schema rows.Schema) *Profile { return start(schema, false) }

// NewCensus returns a profile that can only list the columns.
func NewCensus(schema rows.Schema) *Profile { return start(schema, true) }

func start(schema rows.Schema, census bool) *Profile {
	p := &Profile{schema: schema, census: census, samples: newSchedule(firstSize)}
	if !schema.IsOpen() {
		for _, name := range schema.Names() {
			p.column(name)
		}
	}
	return p
}

func (p *Profile) find(name string) *column {
	if c, ok := p.byName.Load(name); ok {
		return c.(*column)
	}
	return nil
}

func (p *Profile) column(name string) *column {
	c := p.find(name)
	if c == nil {
		if len(p.columns) == firstColumns {
			p.samples = newSchedule(laterSize)
		}
		c = newColumn(strings.Clone(name), p.samples) // a name may share a chunk's memory
		p.columns = append(p.columns, c)
		p.byName.Store(c.name, c)
	}
	return c
}

// Digest does the costly part of the work on a chunk, and returns the call that adds it.
// Digests may run at once. The calls that they return come one at a time, while the chunk lasts.
func (p *Profile) Digest(chunk rows.Rows) (add func() error, err error) {
	names, present := chunk.Keys(), presence(chunk)
	digests := make([]digest, len(names))
	for i, name := range names {
		k := chunk.Schema().Index(name)
		digests[i] = newDigest(chunk.Arena(), chunk.Column(k), present[k])
		if !p.census {
			if err := digests[i].measure(chunk.Arena(), p.declared(name), p.find(name).ceiling()); err != nil {
				return nil, fmt.Errorf("column %q: %w", name, err)
			}
		}
	}
	return func() error {
		p.rows += int64(chunk.Len())
		for i, name := range names {
			p.column(name).add(&digests[i])
		}
		if p.schema.IsOpen() && len(p.columns) > mostColumns {
			return fmt.Errorf("the rows have more than %d different keys; choose some with Select", mostColumns)
		}
		return nil
	}, nil
}

// declared returns the type that the schema gives a column, which may be any.
func (p *Profile) declared(name string) entry.Type {
	if k := p.schema.Index(name); k >= 0 {
		return p.schema.Fields()[k].Type
	}
	return entry.AnyType
}

// presence counts the rows that have each of a chunk's columns.
func presence(chunk rows.Rows) []int {
	shapes := chunk.Shapes()
	uses := make([]int, len(shapes.Lists))
	if len(uses) == 1 {
		uses[0] = chunk.Len()
	} else {
		for i := range chunk.Len() {
			uses[shapes.At(i)]++
		}
	}
	present := make([]int, chunk.Schema().Len())
	for shape, list := range shapes.Lists {
		for _, k := range list {
			present[k] += uses[shape]
		}
	}
	return present
}

// Declared lists the columns of a schema.
func Declared(schema rows.Schema) (c summary.Columns) {
	for _, f := range schema.Fields() {
		c.Columns = append(c.Columns, summary.Column{Name: f.Name, Type: f.Type})
	}
	return c
}

// Columns lists the columns with their counts.
func (p *Profile) Columns() summary.Columns {
	if p.rows == 0 {
		for _, name := range p.schema.Names() {
			p.column(name)
		}
	}
	out := summary.Columns{Counted: true, Rows: p.rows, Columns: make([]summary.Column, len(p.columns))}
	for i, c := range p.columns {
		s := summary.Column{Name: c.name, Type: p.declared(c.name), Kinds: []summary.KindCount{}}
		for kind, n := range c.kinds {
			s.Count, s.Kinds = s.Count+n, append(s.Kinds, summary.KindCount{Kind: kind, Count: n})
		}
		slices.SortFunc(s.Kinds, func(a, b summary.KindCount) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind))
		})
		if s.Type.Kind == entry.KindAny {
			s.Type = c.common
		}
		if s.Missing = p.rows - c.present; !p.schema.IsOpen() && c.present == 0 {
			s.Missing = 0 // a chunk may lack a column that holds only nulls
		}
		s.Nulls = p.rows - s.Missing - s.Count
		out.Columns[i] = s
	}
	return out
}

// Description sums up the columns.
func (p *Profile) Description() summary.Description {
	d := summary.Description{Rows: p.rows, Columns: p.Columns().Columns}
	for i, c := range p.columns {
		c.describe(&d.Columns[i])
	}
	return d
}

// unite returns a type that holds the values of both, or any.
func unite(a, b entry.Type) entry.Type {
	if t, ok := cast.Common(a, b); ok {
		return t
	}
	return entry.AnyType
}
