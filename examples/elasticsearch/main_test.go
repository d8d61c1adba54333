package main

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice"
)

func TestRun(t *testing.T) {
	url, name := testservice.ElasticIndex(t)
	source, dest := name+"-source", name+"-dest"
	var out strings.Builder
	if err := run(t.Context(), &out, url, source, dest); err != nil {
		t.Error(err)
	}
	want := "indexed: 10005\nfetched: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20\nin the destination: 20\n"
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
