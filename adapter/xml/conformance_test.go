package xml_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/rows"
)

func TestConformance(t *testing.T) {
	types := rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type}, entry.Field{Name: "amount", Type: entry.Float64Type})
	read := func(path string) xml.Extractor { return xml.Read(path).Schema(types).AllowEmpty() }
	testformat.New("data.xml", read, xml.Write).Run(t)
}
