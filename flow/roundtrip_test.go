package flow_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func TestNamesWithOtherSeparatorsReadBackFromCSV(t *testing.T) {
	for _, want := range []string{
		`{"a;b":"x;y"}`, `{"a|b":"x|y"}`, `{"a\tb":"x\ty"}`, `{"a;b":"x;y","c":"z"}`, `{"a;b;c":"x;y;z","d":"w"}`,
		`{"sep=;":"x;y"}`, `{"SEP=:":"x:y"}`, `{"sep=,":"x"}`, `{"v":"x;y"}` + "\n" + `{"v":"1;2"}` + "\n" + `{"v":"3;4"}`,
		`{"a":1,"b":"x"}` + "\n" + `{"a":null,"b":null}` + "\n" + `{"a":null,"b":null}`, `{"a;":"","b;":""}`,
	} {
		var csv, got strings.Builder
		if _, err := flow.Extract(extractor.JSONFrom(strings.NewReader(want))).Load(loader.CSVTo(&csv)).Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		_, err := flow.Extract(extractor.CSVFrom(strings.NewReader(csv.String()))).Load(loader.NDJSONTo(&got)).Run(t.Context())
		if err != nil || got.String() != want+"\n" {
			t.Errorf("%q reads back as %q, %v; want %s", csv.String(), got.String(), err, want)
		}
	}
}
