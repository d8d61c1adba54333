package flow_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

func TestCSVDigitsFitStringFields(t *testing.T) {
	type address struct {
		ID, Zip, Card string
		Phone         *string
	}
	const text = "id,zip,card,phone\n9007199254740993,01234,18446744073709551615,5551234\n-2,90210,7,\n"
	var got []address
	for a, err := range flow.Structs[address](t.Context(), flow.Extract(extractor.CSVFrom(strings.NewReader(text)))) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, a)
	}
	want := []address{{"9007199254740993", "01234", "18446744073709551615", new("5551234")}, {"-2", "90210", "7", nil}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestCSVFractionsDoNotFitStringFields(t *testing.T) {
	source := flow.Extract(extractor.CSVFrom(strings.NewReader("version\n1.10\n")))
	var failure error
	for _, failure = range flow.Structs[struct{ Version string }](t.Context(), source) { // keeps the last
	}
	if located, ok := errors.AsType[*rows.ValueError](failure); !ok || located.Column != "version" {
		t.Errorf("got %v, want a failure of the column version", failure)
	}
}
