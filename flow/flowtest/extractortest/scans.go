package extractortest

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

func (c *check) empty() {
	c.hold(c.Sample(0, 0))
	c.Same("in an empty source", nil, c.read(extractor.Scan{}))
	c.with(nil, func(source extractor.Source) {
		for _, part := range c.parts(source, 3) {
			c.Same("in a part of an empty source", nil, c.scan(source, extractor.Scan{Part: part}))
		}
	})
}

func (c *check) values() {
	name := c.extractor.String()
	c.Same("in a whole scan", c.want, c.read(extractor.Scan{}))
	c.Same("when opened again", c.want, c.read(extractor.Scan{}))
	if now := c.extractor.String(); name == "" || now != name {
		c.Failf("String gave %q and then %q, and must give one name", name, now)
	}
}

func (c *check) earlyExit() {
	c.with(nil, func(extractor.Source) {})
	for cuts := range 2 {
		c.with(nil, func(source extractor.Source) {
			cutter, err := source.Scan(c.T.Context(), extractor.Scan{})
			c.Must("Scan", err)
			if cuts > 0 {
				_, err = cutter.Cut(c.T.Context(), extractor.Memory{Scratch: new(rows.Arena)})
			}
			c.Must("closing a scan that has not ended", cutter.Close())
			c.Must("Cut", err)
		})
	}
	c.Same("after a scan that was left early", c.want, c.read(extractor.Scan{}))
}

// cancel lets a scan fail or go on, but not pass for one that has ended.
func (c *check) cancel() {
	for _, atOnce := range []bool{true, false} {
		c.with(nil, func(source extractor.Source) {
			ctx, cancel := context.WithCancel(c.T.Context())
			defer cancel()
			if atOnce {
				cancel()
			}
			var got []rows.Row
			err := c.each(ctx, source, extractor.Scan{}, func(p piece) {
				cancel()
				got = append(got, p.rows...)
			})
			if err == nil {
				c.Same("in a cancelled scan that gave no error", c.want, got)
			}
		})
	}
}

func (c *check) columns() {
	sets := []rows.ColumnSet{rows.Only()}
	for _, name := range c.held.Schema().Names() {
		sets = append(sets, rows.Only(name), rows.ColumnSet{}.Without(name))
	}
	for _, set := range sets {
		c.Same(fmt.Sprintf("with the columns %s", set), project(c.want, set), project(c.read(extractor.Scan{Columns: set}), set))
	}
}

func project(list []rows.Row, set rows.ColumnSet) []rows.Row {
	out := make([]rows.Row, len(list))
	for i, row := range list {
		out[i] = rows.NewRow(slices.DeleteFunc(row.Entries(), func(e entry.Entry) bool { return !set.Has(e.Name) })...)
	}
	return out
}

func (c *check) limit() {
	for _, limit := range []int{1, len(c.want) / 2, len(c.want), len(c.want) + 1} {
		got := c.read(extractor.Scan{Limit: int64(limit)})
		want := c.want[:min(limit, len(c.want))]
		if got = got[:min(limit, len(got))]; c.Unordered && len(got) == len(want) {
			want = c.among(got)
		}
		c.Same(fmt.Sprintf("with the limit %d", limit), want, got)
	}
}

// among returns the rows of the sample that are in list.
func (c *check) among(list []rows.Row) []rows.Row {
	texts := map[string]bool{}
	for _, row := range list {
		texts[canonical(row)] = true
	}
	return slices.DeleteFunc(slices.Clone(c.want), func(row rows.Row) bool { return !texts[canonical(row)] })
}

func canonical(row rows.Row) string {
	var texts []string
	for _, e := range row.Entries() {
		texts = append(texts, e.String())
	}
	slices.Sort(texts)
	return fmt.Sprint(texts)
}

func (c *check) where() {
	for _, name := range c.held.Schema().Names() {
		var values []entry.Value
		for _, row := range c.want {
			if v, ok := row.Get(name); ok {
				values = append(values, v)
			}
		}
		middle, last := values[len(values)/2], values[len(values)-1]
		c.meeting(rows.Condition{Column: name, Test: rows.OneOf, Values: []entry.Value{values[0], last}})
		for _, test := range []rows.Test{rows.Below, rows.AtMost, rows.AtLeast, rows.Above} {
			c.meeting(rows.Condition{Column: name, Test: test, Values: []entry.Value{middle}})
		}
		c.meeting(rows.Condition{Column: name, Test: rows.IsNull})
		c.meeting(rows.Condition{Column: name, Test: rows.NotNull}, rows.Condition{Column: name, Test: rows.AtMost, Values: []entry.Value{last}})
	}
}

func (c *check) meeting(where ...rows.Condition) {
	fails := func(row rows.Row) bool {
		return slices.ContainsFunc(where, func(condition rows.Condition) bool {
			v, _ := row.Get(condition.Column)
			return !condition.MayMatch(rows.SummaryOf(v))
		})
	}
	got := c.read(extractor.Scan{Where: where})
	c.Same(fmt.Sprintf("where %v", where), slices.DeleteFunc(slices.Clone(c.want), fails), slices.DeleteFunc(got, fails))
}
