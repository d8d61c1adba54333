package transformer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

func ExampleLookup() {
	type customer struct {
		Name string `rowmill:"name"`
	}
	find := func(_ context.Context, ids []int64) (map[int64]customer, error) {
		fmt.Println("asked for", ids)
		return map[int64]customer{7: {"Ada"}}, nil
	}
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("customer\n7\n8\n7\n"))).Rows(transformer.Lookup("customer", find))
	if err := f.Show(context.Background(), 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	// asked for [7 8]
	// customer | name
	//    int64 | string
	// ---------+-------
	//        7 | Ada
	//        8 | null
	//        7 | Ada
	// (3 rows)
}

func ExampleValidate() {
	contract := rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type})
	_, err := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"id":1,"extra":true} {"id":"two"}`))).
		Rows(transformer.Validate(contract).Selective()).
		Count(context.Background())
	if bad, ok := errors.AsType[*rows.ValueError](err); ok {
		fmt.Println(bad.Column, bad.Text, errors.Is(err, transformer.ErrContract))
	}
	// Output:
	// id two true
}
