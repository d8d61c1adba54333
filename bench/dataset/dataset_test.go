package dataset_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/bench/dataset"
)

func TestFormatsHoldTheSameRows(t *testing.T) {
	const n = 300
	for name, shape := range map[string]dataset.Shape{
		"orders": dataset.Orders, "wide": dataset.Wide, "narrow": dataset.Narrow,
		"long text": dataset.LongText, "non-ASCII": dataset.NonASCII, "sparse": dataset.Sparse,
		"floats": dataset.Floats, "nested": dataset.Nested, "keys": dataset.Keys,
	} {
		t.Run(name, func(t *testing.T) {
			records, err := csv.NewReader(bytes.NewReader(shape.Bytes(dataset.CSV, n))).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			lines := strings.Split(strings.TrimSpace(string(shape.Bytes(dataset.NDJSON, n))), "\n")
			if len(records) != 1+n || len(lines) != n {
				t.Fatalf("got %d CSV records and %d lines for %d rows", len(records), len(lines), n)
			}
			for i, line := range lines {
				if diff := cmp.Diff(records[1+i], asFields(t, line, records[0])); diff != "" {
					t.Fatalf("row %d (-CSV +NDJSON):\n%s", i, diff)
				}
			}
		})
	}
}

func asFields(t *testing.T, line string, header []string) []string {
	t.Helper()
	var document map[string]json.RawMessage
	if err := json.Unmarshal([]byte(line), &document); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	fields := make([]string, len(header))
	for i, name := range header {
		if json.Unmarshal(document[name], &fields[i]) != nil { // neither a string nor null
			fields[i] = string(document[name])
		}
	}
	return fields
}

func TestPartsMakeTheWhole(t *testing.T) {
	var parts bytes.Buffer
	for first := 0; first < 3000; first += 1000 {
		if err := dataset.Orders.Write(&parts, dataset.NDJSON, first, 1000); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(parts.Bytes(), dataset.Orders.Bytes(dataset.NDJSON, 3000)) {
		t.Error("three parts of 1,000 rows differ from 3,000 rows written at once")
	}
}
