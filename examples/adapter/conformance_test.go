package adapter_test

import (
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/examples/adapter"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func pair(i int) rows.Row {
	row := rows.NewRow(entry.String("key", fmt.Sprintf("k%03d", i)), entry.String("value", fmt.Sprint(i)))
	if i%2 == 1 {
		return row.With(entry.Null("value"))
	}
	return row
}

func TestRead(t *testing.T) {
	extractortest.Suite{Row: pair, Live: true, New: func(t *testing.T) extractortest.Put {
		return func(held rows.Rows) extractor.Extractor {
			client := newClient()
			if _, err := flow.Extract(extractor.Chunks(held)).Load(adapter.Write(client)).Run(t.Context()); err != nil {
				t.Fatal(err)
			}
			return adapter.Read(client)
		}
	}}.Run(t)
}

func TestWrite(t *testing.T) {
	loadertest.Suite{Row: pair, New: func(t *testing.T) (loader.Loader, loadertest.Read) {
		client := newClient()
		return adapter.Write(client), func() (rows.Rows, error) { return flow.Extract(adapter.Read(client)).Fetch(t.Context()) }
	}}.Run(t)
}
