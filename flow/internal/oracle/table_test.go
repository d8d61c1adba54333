package oracle_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// A kind is a type on both sides, with sample values as text.
type kind struct {
	typ            entry.Type
	sql            string
	plain, extreme []string
}

var (
	integer = &kind{
		entry.Int64Type, "bigint",
		[]string{"0", "1", "2", "3", "-1", "-2", "7", "100", "255", "256"},
		[]string{"9223372036854775807", "-9223372036854775808", "9223372036854775806", "9007199254740993", "-4294967296", "3037000500"},
	}
	float = &kind{
		entry.Float64Type, "float8",
		[]string{"0", "-0", "1", "2.5", "-2.5", "0.1", "3", "100.25", "-7"},
		[]string{"NaN", "Infinity", "-Infinity", "1e308", "-1e308", "1e-9", "9007199254740992"},
	}
	decimal = &kind{
		entry.DecimalType(38, 2), "numeric(38,2)",
		[]string{"0", "1", "2", "0.01", "-0.5", "2.5", "19.99", "100", "-1"},
		[]string{"999999999999999999999999999999999999.99", "-999999999999999999999999999999999999.99", "9223372036854775807", "184467440737095516.16"},
	}
	text = &kind{
		entry.StringType, "text",
		[]string{"", "a", "A", "ab", "b", " a ", "é", "12", "a%", "it's"},
		[]string{"e\u0301", "żółć", "東京", "😀", "\uffff", "a\x01", "\x01", "a,\"b\"\n", strings.Repeat("long ", 40), strings.Repeat("long ", 40) + "er"},
	}
	boolean = &kind{entry.BoolType, "boolean", []string{"true", "false"}, []string{"true", "false"}}
	date    = &kind{
		entry.DateType, "date",
		[]string{"1970-01-01", "1969-12-31", "2024-02-29", "2024-03-01", "2021-01-03", "2026-12-31"},
		[]string{"0100-01-01", "1582-10-10", "1900-02-28", "9900-12-31"},
	}
	kinds = []*kind{integer, float, decimal, text, boolean, date}
)

// sample returns a value, which is extreme by the given chance, and its SQL.
func (g *generator) sample(k *kind, extremes int) (entry.Value, string) {
	spelt := pick(g, k.plain...)
	if g.chance(extremes) {
		spelt = pick(g, k.extreme...)
	} else if k == integer && g.chance(20) {
		spelt = strconv.Itoa(g.IntN(400) - 200)
	}
	v, err := cast.Value(entry.String("", spelt).Value, k.typ)
	if err != nil {
		g.t.Fatal(err)
	}
	return v, k.cast("'" + strings.ReplaceAll(spelt, "'", "''") + "'")
}

func (k *kind) cast(sql string) string {
	if sql = "(" + sql + ")::" + k.sql; k == text {
		sql += ` COLLATE "C"`
	}
	return "(" + sql + ")"
}

// A column is one of a relation or a step.
type column struct {
	name string
	kind *kind
	// final means that no step builds on it: it has another type than its kind's, or it is a
	// float that rounding may set apart.
	final bool
}

func each[T, U any](items []T, f func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}

func names(columns []column) []string { return each(columns, func(c column) string { return c.name }) }

func list(columns []column) string { return strings.Join(names(columns), ", ") }

// table makes random rows, with a column of every kind and a few more.
func (g *generator) table() relation {
	r := relation{table: g.name("t"), len: pick(g, 0, 1, 2, 9, 9, 40, 40, 40, 250)}
	declared, tuples := "ord bigint", make([]string, r.len)
	var columns []rows.Column
	for _, k := range append(slices.Clone(kinds), integer, pick(g, kinds...)) {
		c, values := column{name: g.name("c"), kind: k}, make([]entry.Value, r.len)
		nulls, extremes := pick(g, 0, 0, 15, 15, 15, 60, 100), pick(g, 0, 0, 5, 40)
		for i := range values {
			sql := "NULL"
			if !g.chance(nulls) {
				values[i], sql = g.sample(k, extremes)
			}
			tuples[i] += ", " + sql
		}
		if declared += ", " + c.name + " " + k.sql; k == text {
			declared += ` COLLATE "C"`
		}
		r.columns = append(r.columns, c)
		columns = append(columns, cast.Column(nil, new(rows.ColumnOf(nil, values)), k.typ, func(_ int, err error) bool { panic(err) }))
	}
	var script strings.Builder
	fmt.Fprintf(&script, "CREATE TEMP TABLE %s (%s);", r.table, declared)
	for i, tuple := range tuples {
		fmt.Fprintf(&script, "INSERT INTO %s VALUES (%d%s);", r.table, i, tuple)
	}
	g.must(script.String())
	all, cut := rows.New(nil, r.len, names(r.columns), columns), g.IntN(r.len+1)
	r.flow = flow.Extract(extractor.Chunks(all.Slice(0, cut), all.Slice(cut, r.len)))
	if r.len > 0 && g.chance(30) { // as in documents, the types are then known only row by row
		r.flow = r.flow.Map(func(row rows.Row) (rows.Row, error) { return row, nil }).Select(names(r.columns)...)
	}
	return r
}

// difference describes the first thing in which the rows differ, or returns "".
func difference(columns []column, got rows.Rows, want [][][]byte) string {
	if got.Len() != len(want) || got.Len() > 0 && !slices.Equal(got.Schema().Names(), names(columns)) {
		return fmt.Sprintf("got %d rows, want %d of %s:\n%s", got.Len(), len(want), list(columns), got)
	}
	for i, cells := range want {
		for k, c := range columns {
			if v, _ := got.Row(i).Get(c.name); v.IsNull() != (cells[k] == nil) || !v.IsNull() && !c.agrees(v, string(cells[k])) {
				return fmt.Sprintf("row %d, %s: got %s %s, want %q\n got %s\nwant %q", i, c.name, v.Type(), v, cells[k], got.Row(i), cells)
			}
		}
	}
	return ""
}

func (c column) agrees(v entry.Value, want string) bool {
	switch {
	case v.Kind() == entry.KindList:
		return c.final && want == "{"+strings.Join(each(v.Items(), entry.Value.String), ",")+"}"
	case v.Kind() != c.kind.typ.Kind:
		return false
	case c.kind == float:
		f, err := strconv.ParseFloat(want, 64)
		near := c.final && math.Abs(v.Float()-f) <= 1e-5+1e-12*math.Abs(f) && !math.IsInf(f, 0)
		return err == nil && (near || v.Float() == f || math.IsNaN(f) && math.IsNaN(v.Float()))
	case c.kind == decimal:
		x, _ := new(big.Rat).SetString(v.String())
		y, ok := new(big.Rat).SetString(want)
		return ok && x.Cmp(y) == 0
	case c.kind == boolean:
		return v.Bool() == (want == "t")
	case c.kind == text:
		return v.Text() == want
	}
	return v.String() == want
}
