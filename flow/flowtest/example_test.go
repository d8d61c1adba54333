package flowtest_test

import (
	"context"
	"fmt"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func ExampleEqual() {
	example(func(t *T) {
		in := flowtest.Extractor(t, `
			item | price: decimal(9,2) | quantity
			pen  | 1.50                | 4
			ink  | 9.90                | 1
			pad  | 3.00                | 2`)
		totals := flow.Extract(in).With("total", expr.Col("price").Mul(expr.Col("quantity"))).Select("item", "total")
		flowtest.Equal(t, totals, `
			item | total: decimal(9,2)
			pen  | 6.00
			ink  | 9.00
			pad  | 6.00`)
	})
	// Output:
	// the rows differ (-want +got):
	//   row | item | total
	//   0   | pen  | 6.00
	// - 1   | ink  | 9.00
	// + 1   | ink  | 9.90
	//       |      | ^^^^
	//   2   | pad  | 6.00
	// rows: want 3, got 3, 1 not equal
}

func ExampleEqualStructs() {
	type reading struct {
		Station string  `rowmill:"station"`
		Celsius float64 `rowmill:"celsius"`
	}
	example(func(t *T) {
		in := extractor.Structs([]reading{{"Oslo", 0.1}, {"Lima", 19}, {"Oslo", 0.2}})
		sums := flow.Extract(in).GroupBy("station").Aggregate(expr.Col("celsius").Sum().As("celsius"))
		flowtest.EqualStructs(t, sums, []reading{{"Lima", 19}, {"Oslo", 0.3}}, flowtest.Unordered(), flowtest.Approx(1e-9))
	})
	// Output: ok
}

func ExampleGolden() {
	example(func(t *T) {
		in := flowtest.Extractor(t, `
			id | city
			2  | Lima
			1  | Oslo`)
		flowtest.Golden(t, flow.Extract(in).SortBy(expr.Col("id").Asc()), "testdata/cities.golden")
	})
	// Output: ok
}

// nightly is a flow as production builds it.
func nightly() (flow.Flow, []flow.Option) {
	f := flow.Extract(extractor.CSV("/srv/in/orders.csv")).
		With("each", expr.Col("total").Div(expr.Col("quantity"))).
		Branch(expr.Col("total").Gt(100), func(large flow.Flow) flow.Flow {
			return large.Select("id").Load(loader.CSV("/srv/out/large.csv"))
		}).
		Join(flow.Extract(extractor.JSON("/srv/in/customers.json")), flow.On("customer")).
		GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue")).
		Load(loader.CSV("/srv/out/revenue.csv"))
	return f, []flow.Option{flow.Skip(10, loader.NDJSON("/srv/out/rejects.ndjson"))}
}

func ExampleIsolate() {
	example(func(t *T) {
		f, options := nightly()
		box := flowtest.Isolate(t, f, options...).
			Source("orders.csv", `
				id | customer | total | quantity
				1  | 7        | 150   | 3
				2  | 8        | 20    | 0
				3  | 7        | 50    | 1`).
			Source("customers", `
				customer | country
				7        | NO
				8        | PE`)

		result := box.Run()
		flowtest.Equal(t, result.Loaded("revenue"), `
			country | revenue
			NO      | 200`)
		flowtest.Equal(t, result.Loaded("large"), "id\n1")
		flowtest.Equal(t, result.Loaded("rejects").Select("cause"), "cause\ntotal / quantity: division by zero")
		fmt.Println(result.Counts.Skipped, "skipped")

		box.Crash()
	})
	// Output:
	// 1 skipped
	// ok
}

// A loader that only appends gets a row again if the kill comes between the row and its checkpoint.
func ExampleCrash() {
	example(func(t *T) {
		flowtest.Crash(t, func() flowtest.Trial {
			var sent []rows.Row
			send := loader.Each(func(_ context.Context, row rows.Row) error {
				sent = append(sent, row)
				return nil
			})
			return flowtest.Trial{
				Flow:    flow.Extract(flowtest.Extractor(t, "id\n1\n2")).Load(send),
				Results: []flow.Flow{readBack(&sent)},
			}
		})
	})
	// Output:
	// killed after a commit to each (number 1): result 0 differs (-undisturbed +restarted):
	//   row | id
	//   0   | 1
	// + 1   | 1
	//   2   | 2
	// rows: want 2, got 3, 1 not equal
}

func ExampleOptions() {
	type message struct {
		Topic string
		Row   rows.Row
	}
	want := message{"prices", rows.NewRow(entry.String("item", "pen"), entry.Float("price", 1.5))}
	got := message{"prices", rows.NewRow(entry.Float("price", 1.501), entry.String("item", "pen"))}
	fmt.Println(cmp.Equal(want, got, flowtest.Options()), cmp.Equal(want, got, flowtest.Options(flowtest.Approx(0.01))))
	// Output: false true
}
