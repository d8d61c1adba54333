package flow_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

func csvFlow(text string) flow.Flow { return flow.Extract(extractor.CSVFrom(strings.NewReader(text))) }

// csvOrError runs a flow, and returns its rows as CSV, or else its error.
func csvOrError(t *testing.T, f flow.Flow) string {
	var out strings.Builder
	if _, err := f.Load(loader.CSVTo(&out)).Run(t.Context()); err != nil {
		return err.Error()
	}
	return out.String()
}

func TestNameIsFoundDespiteCaseAndPadding(t *testing.T) {
	const text = "ID,\" City \",Qty\n1,Oslo,5\n2,Lima,7\n3,Oslo,\n"
	f := func() flow.Flow { return csvFlow(text) }
	other := func() flow.Flow { return csvFlow("Id,Tag\n2,b\n4.5,d\n") }
	id, qty := expr.Col("id"), expr.Col("qty")
	declared := rows.NewSchema(entry.Field{Name: "qty", Type: entry.DecimalType(3, 1)})
	for name, test := range map[string]struct {
		flow flow.Flow
		want string
	}{
		"filter keeps the name": {f().Filter(expr.Col("city").Eq("Lima")).Drop("city"), "ID,Qty\n2,7\n"},
		"select respells":       {f().Filter(qty.Gt(5)).Select("city", "id"), "city,id\nLima,2\n"},
		"filter after renaming": {f().Rename("qty", "N").Select("n").Filter(expr.Col("N").Gt(5)), "n\n7\n"},
		"exists":                {f().Filter(expr.Exists("qty")).Select("id"), "id\n1\n2\n3\n"},
		"with what it reads":    {f().With("qty", qty.Add(id)).Drop("city"), "ID,Qty\n1,6\n2,9\n3,\n"},
		"with a new name":       {f().With("qty", expr.Col("Qty").Add(1)).Drop("city").Limit(1), "ID,Qty,qty\n1,5,6\n"},
		"with in doubt":         {f().With("qty", id), `there is a column "Qty"; to replace it, spell "qty" so, and to add one, choose another name`},
		"rename":                {f().Rename("qty", "qty").Drop("id", "city").Limit(1), "qty\n5\n"},
		"cast":                  {f().Rows(transformer.Cast(map[string]entry.Type{"qty": entry.DecimalType(3, 1)})).Select("qty").Limit(1), "qty\n5.0\n"},
		"reorder":               {f().Rows(transformer.Reorder("qty")).Drop("city").Limit(1), "Qty,ID\n5,1\n"},
		"unpivot":               {f().Rows(transformer.Unpivot("k", "v", "qty")).Select("k", "v").Limit(1), "k,v\nQty,5\n"},
		"not null":              {f().Rows(transformer.NotNull("id")).Select("qty").Limit(1), "qty\n5\n"},
		"validate":              {f().Rows(transformer.Validate(declared).Selective()).Select("qty").Limit(1), "qty\n5.0\n"},
		"sort":                  {f().SortBy(qty.Desc()).Select("id"), "id\n2\n1\n3\n"},
		"group":                 {f().GroupBy("city").Aggregate(qty.Sum().As("n")).Select("city", "n"), "city,n\nOslo,5\nLima,7\n"},
		"distinct":              {f().Distinct("city").Select("id"), "id\n1\n2\n"},
		"join":                  {f().Join(other(), flow.On("id")).Drop("city"), "ID,Qty,Tag\n2,7,b\n"},
		"right join":            {f().RightJoin(other(), flow.On("id")).Select("id", "tag"), "id,tag\n2.0,b\n4.5,d\n"},
		"declared":              {flow.Extract(extractor.CSVFrom(strings.NewReader(text)).Schema(declared)).Select("Qty").Limit(1), "Qty\n5.0\n"},
		"the exact one wins":    {csvFlow("a,A\n1,2\n").Select("A"), "A\n2\n"},
		"two fit":               {csvFlow("ab,AB\n1,2\n").Select("Ab"), `no column "Ab"; it could mean "ab" or "AB"`},
		"named twice":           {f().Select("id", "ID"), `column "ID" is named twice`},
		"documents are exact":   {flow.Extract(extractor.JSONFrom(strings.NewReader(`{"ID":1}`))).Select("id"), `no column "id"; the nearest is "ID"`},
	} {
		if got := csvOrError(t, test.flow); got != test.want && !strings.HasSuffix(got, ": "+test.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
	type place struct{ City string }
	for got, err := range flow.Structs[place](t.Context(), f().Limit(1)) {
		if err != nil || got.City != "Oslo" {
			t.Errorf("Structs: got %v, %v", got, err)
		}
	}
	fetched, err := f().Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []rows.Row{fetched.Row(1), fetched.Row(1).With(entry.Int("n", 0))} {
		if got, err := rows.Value[string](row, "city"); got != "Lima" || err != nil {
			t.Errorf("Value: got %q, %v", got, err)
		}
	}
}
