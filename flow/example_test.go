package flow_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func Example() {
	orders := strings.NewReader(`country,status,price,quantity
NO,paid,24.5,2
PE,paid,8,1
JP,refunded,120,1
NO,paid,10,4
`)
	report, err := flow.Extract(extractor.CSVFrom(orders)).
		Filter(expr.Col("status").Eq("paid")).
		With("total", expr.Col("price").Mul(expr.Col("quantity"))).
		GroupBy("country").Aggregate(expr.Col("total").Sum().As("revenue")).
		Load(loader.NDJSONTo(os.Stdout)).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("read", report.Counts.Read, "and wrote", report.Counts.Written)
	// Output:
	// {"country":"NO","revenue":89.0}
	// {"country":"PE","revenue":8.0}
	// read 4 and wrote 2
}

func ExampleFlow_Fetch() {
	got, err := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,0\n"))).Fetch(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for row := range got.All() {
		rain, err := rows.Value[float64](row, "rain")
		fmt.Println(rain, err)
	}
	// Output:
	// 4.5 <nil>
	// 0 <nil>
}

func ExampleStructs() {
	type reading struct {
		City string
		Rain float64
	}
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,0\n")))
	for r, err := range flow.Structs[reading](context.Background(), f) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%+v\n", r)
	}
	// Output:
	// {City:Oslo Rain:4.5}
	// {City:Lima Rain:0}
}

func ExampleFlow_Filter() {
	// A row passes only if the condition is true, so Bern's null does not.
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,0\nBern,\n"))).
		Filter(expr.Col("rain").Lt(1))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city   |    rain
	// string | float64
	// -------+--------
	// Lima   |     0.0
	// (1 row)
}

func ExampleFlow_With() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("item,price,quantity\npen,1.5,4\n"))).
		With("total", expr.Col("price").Mul(expr.Col("quantity"))).
		Select("item", "total")
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// item   |   total
	// string | float64
	// -------+--------
	// pen    |     6.0
	// (1 row)
}

func ExampleFlow_Map() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("name\nAda Lovelace\n"))).
		Map(func(r rows.Row) (rows.Row, error) {
			name, err := rows.Value[string](r, "name")
			return r.With(entry.Int("words", len(strings.Fields(name)))), err
		}).
		Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"name":"Ada Lovelace","words":2}
}

func ExampleFlow_Explode() {
	f := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"id":1,"lines":[{"sku":"a"},{"sku":"b"}]}`))).
		Explode("lines").
		Flatten("_").
		Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"lines_sku":"a"}
	// {"id":1,"lines_sku":"b"}
}

func ExampleFlow_GroupBy() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\nLima,0\nOslo,1.5\n"))).
		GroupBy("city").Aggregate(expr.Count().As("days"), expr.Col("rain").Mean().As("mean"))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city   |  days |    mean
	// string | int64 | float64
	// -------+-------+--------
	// Oslo   |     2 |     3.0
	// Lima   |     1 |     0.0
	// (2 rows)
}

func ExampleGroups_Pivot() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("shop,month,total\nnorth,jan,5\nnorth,feb,7\nsouth,jan,2\n"))).
		GroupBy("shop").Pivot("month", expr.Col("total").Sum(), "jan", "feb")
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// shop   |   jan |   feb
	// string | int64 | int64
	// -------+-------+------
	// north  |     5 |     7
	// south  |     2 |  null
	// (2 rows)
}

func ExampleFlow_SortBy() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nLima,0\nBern,\nOslo,4.5\n"))).
		SortBy(expr.Col("rain").Desc()).
		Limit(2)
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city   |    rain
	// string | float64
	// -------+--------
	// Oslo   |     4.5
	// Lima   |     0.0
	// (2 rows)
}

func ExampleFlow_Distinct() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id,city\n1,Oslo\n2,Lima\n3,Oslo\n"))).Distinct("city")
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//    id | city
	// int64 | string
	// ------+-------
	//     1 | Oslo
	//     2 | Lima
	// (2 rows)
}

func ExampleFlow_Join() {
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("order,customer\n1,7\n2,8\n")))
	customers := flow.Extract(extractor.CSVFrom(strings.NewReader("id,name\n7,Ada\n")))
	f := orders.Join(customers, flow.On("customer").Equals("id")).Select("order", "name")
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// order | name
	// int64 | string
	// ------+-------
	//     1 | Ada
	// (1 row)
}

func ExampleFlow_Union() {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("city,rain\nOslo,4.5\n"))).
		Union(flow.Extract(extractor.CSVFrom(strings.NewReader("city,wind\nLima,3\n"))))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// city   |    rain |  wind
	// string | float64 | int64
	// -------+---------+------
	// Oslo   |     4.5 |  null
	// Lima   |    null |     3
	// (2 rows)
}

func ExampleFlow_Branch() {
	var large loader.Memory
	report, err := flow.Extract(extractor.CSVFrom(strings.NewReader("id,total\n1,20\n2,5000\n"))).
		Branch(expr.Col("total").Ge(1000), func(f flow.Flow) flow.Flow { return f.Load(&large) }).
		Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(large.Rows().Len(), "of", report.Counts.Read)
	// Output:
	// 1 of 2
}

func ExampleFlow_Explain() {
	plan, err := flow.Extract(extractor.CSVFrom(strings.NewReader("id,city,rain\n1,Oslo,4.5\n"))).
		Filter(expr.Col("rain").Gt(1)).
		Select("city").
		Explain(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output:
	// step 1
	//   Extract(CSV(<reader>))
	//     columns: city, rain
	//     where: rain > 1.0
	//   Filter(rain > 1)
	//   Select("city")
	//   Fetch()
	// schema: {city: string}
}

func ExampleSkip() {
	var rejects loader.Memory
	_, err := flow.Extract(extractor.CSVFrom(strings.NewReader("total,quantity\n12,4\n9,0\n"))).
		With("unit", expr.Col("total").Div(expr.Col("quantity"))).
		Load(loader.CSVTo(os.Stdout)).
		Run(context.Background(), flow.Skip(10, &rejects))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rejects.Rows().Select("line", "raw", "cause").Row(0))
	// Output:
	// total,quantity,unit
	// 12,4,3.0
	// {line: 3, raw: "9,0", cause: "total / quantity: division by zero"}
}

func ExampleJob() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	repo := batch.InMemory() // sqlite.OpenRepository outlives the process
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n"))).Load(loader.NDJSON(filepath.Join(dir, "out.ndjson")))
	job := flow.Job(repo, "export", batch.Params{"day": "2027-01-02"})

	report, err := f.Run(ctx, job)
	fmt.Println(report.Counts.Written, err)
	_, err = f.Run(ctx, job)
	fmt.Println(errors.Is(err, batch.ErrAlreadyComplete))
	// Output:
	// 2 <nil>
	// true
}

func ExampleFlow_Incremental() {
	cursor := flow.NewCursor(batch.InMemory(), "events", "id")
	for night, events := range []string{"id\n1\n2\n", "id\n1\n2\n3\n"} {
		fmt.Println("night", night)
		f := flow.Extract(extractor.CSVFrom(strings.NewReader(events))).Incremental(cursor).Load(loader.NDJSONTo(os.Stdout))
		if _, err := f.Run(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// night 0
	// {"id":1}
	// {"id":2}
	// night 1
	// {"id":3}
}

func ExampleFlow_Step() {
	export := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n"))).Load(loader.NDJSONTo(os.Stdout))
	notify := batch.NewStep("notify", func(context.Context, *batch.StepExecution) error {
		fmt.Println("exported")
		return nil
	})
	run, err := batch.NewJob("nightly", export.Step("export"), notify).Run(context.Background(), batch.InMemory(), nil)
	fmt.Println(run.Status, err)
	// Output:
	// {"id":1}
	// exported
	// COMPLETED <nil>
}
