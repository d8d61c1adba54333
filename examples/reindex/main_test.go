package main

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice"
)

func TestRun(t *testing.T) {
	url, alias := testservice.ElasticIndex(t)
	var out strings.Builder
	if err := run(t.Context(), &out, url, alias); err != nil {
		t.Error(err)
	}
	want := `the first attempt failed: true
{"email":"Ann@Example.com"}
{"email":"BO@EXAMPLE.COM"}
after the second:
{"email":"ann@example.com"}
{"email":"bo@example.com"}
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
