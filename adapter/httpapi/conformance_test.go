package httpapi_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/adapter/httpapi"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestConformance(t *testing.T) {
	const pageSize = 7
	extractortest.Suite{Live: true, New: func(t *testing.T) extractortest.Put {
		return func(held rows.Rows) extractor.Extractor {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				offset, _ := strconv.Atoi(r.FormValue("offset")) // the first request may have none
				page := held.Slice(min(offset, held.Len()), min(offset+pageSize, held.Len()))
				if _, err := flow.Extract(extractor.Chunks(page)).Load(loader.JSONTo(w)).Run(r.Context()); err != nil {
					http.Error(w, err.Error(), http.StatusInternalServerError)
				}
			}))
			t.Cleanup(server.Close)
			return httpapi.Read(server.URL).Client(server.Client()).Offset("offset")
		}
	}}.Run(t)
}
