package loader_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
)

func TestTextWritesALineForEachRow(t *testing.T) {
	path, err := testformat.Write(t, testformat.Documents(`{"v":"a,\""}`, `{"v":""}`), loader.Text)
	expect.Is(t, err, nil)
	_, err = testformat.Documents(`{"n":1.5}`).Load(loader.Text(path).CRLF().Append()).Run(t.Context())
	expect.Is(t, err, nil)
	got, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	expect.Equal(t, string(got), "a,\"\n\n1.5\r\n")
	for row, want := range map[string]string{`{"v":null}`: "cannot be null", `{"v":"a\rb"}`: "line break", `{"a":1,"b":2}`: `have ["a" "b"]`} {
		_, err = testformat.Write(t, testformat.Documents(row), loader.Text)
		expect.Says(t, err, want)
	}
}

func TestFixedWidthPadsOrRefuses(t *testing.T) {
	var got strings.Builder
	to := loader.FixedWidthTo(&got).Column("id", 3).Gap(1).Column("name", 4)
	_, err := testformat.Documents(`{"id":1,"name":"Zoë😀"}`, `{"name":"a","id":"x"}`, `{"id":null}`).Load(to).Run(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, got.String(), "  1 Zoë😀\nx   a   \n        \n")
	got.Reset()
	_, err = testformat.Documents(`{"id":1}`).Load(to.CRLF()).Run(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, got.String(), "  1     \r\n")
	for row, want := range map[string]string{
		`{"id":1234}`: `:1: column "id": "1234": has 4 characters, and its field holds 3`, `{"name":"a "}`: "padding",
		`{"name":"a\n"}`: "line break", `{"id":1,"other":2}`: `column "other": it has no field`,
	} {
		_, err = testformat.Documents(row).Load(to).Run(t.Context())
		expect.Says(t, err, want)
	}
	_, err = flow.Extract(extractor.CSVFrom(strings.NewReader("id,label\n"))).Load(to).Run(t.Context())
	expect.Says(t, err, `"name"`)
}
