package main

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice"
)

func wantOutput(t *testing.T, args []string, lines ...string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), &out, args); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, line := range lines {
		if !strings.Contains(got, line) {
			t.Errorf("%q is not in:\n%s", line, out.String())
		}
	}
}

func TestSample(t *testing.T) {
	wantOutput(t, nil, "JP | 189.0 | 2 NO | 148.9 | 2 PE | 76.5 | 1")
}

func TestOwnFiles(t *testing.T) {
	wantOutput(t, []string{testservice.Corpus(t, "vega/seattle-weather.csv")}, "2012-01-01 | 0.0 | 12.8 | 5.0 | 4.7 | drizzle", "1461 | 4426.0 | 24017.5 |")
	wantOutput(t, []string{testservice.Corpus(t, "vega/penguins.json")}, "344 | 15021.3 | 68713 | 1437000")
}
