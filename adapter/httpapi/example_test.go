package httpapi_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/rowmill/rowmill/adapter/httpapi"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleRead() {
	pages := map[string]string{
		"":  `{"data": [{"id": 1}, {"id": 2}], "next": "b"}`,
		"b": `{"data": [{"id": 3}], "next": null}`,
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pages[r.FormValue("after")])
	}))
	defer api.Close()

	f := flow.Extract(httpapi.Read(api.URL).Pointer("/data").Cursor("/next", "after")).Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1}
	// {"id":2}
	// {"id":3}
}
