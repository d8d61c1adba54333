package flow_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleFlow_LeftJoin() {
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("id,customer_id\n1,20\n2,99\n3,10\n")))
	customers := flow.Extract(extractor.CSVFrom(strings.NewReader("id,name\n10,Ada\n20,Bo\n")))
	_, err := orders.LeftJoin(customers, flow.On("customer_id").Equals("id").Prefix("buyer_")).
		Load(loader.CSVTo(os.Stdout)).Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,customer_id,buyer_id,buyer_name
	// 1,20,20,Bo
	// 2,99,,
	// 3,10,10,Ada
}
