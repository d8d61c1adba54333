package extractor_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleJSONExtractor_Pointer() {
	page := strings.NewReader(`{"data": [{"id": 1, "tags": ["a", "b"]}, {"note": null, "id": 2.5}], "next": null}`)
	f := flow.Extract(extractor.JSONFrom(page).Pointer("/data")).Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"tags":["a","b"]}
	// {"note":null,"id":2.5}
}
