package extractor

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func jsonRows(t *testing.T, e JSONExtractor, want int) []rows.Row {
	t.Helper()
	got := scanJSON(t, e, Scan{})
	if got.err != nil || len(got.rows) != want || len(got.records) != want {
		t.Fatalf("%s: %d rows of %d records, want %d: %v", e, len(got.rows), len(got.records), want, got.err)
	}
	return got.rows
}

func TestJSONTestSuiteValuesSurvive(t *testing.T) {
	paths, err := filepath.Glob(testservice.Corpus(t, "json/y_*.json"))
	if len(paths) != 48 {
		t.Fatalf("%d files: %v", len(paths), err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		e := jsonText(`{"v":` + string(text) + "}").Schema(rows.NewSchema(entry.Field{Name: "v", Type: entry.JSONType}))
		v, _ := jsonRows(t, e, 1)[0].Get("v")
		var got, want any
		_ = json.Unmarshal([]byte(v.Text()), &got)
		if err := json.Unmarshal(text, &want); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, want %v (%v)", path, got, want, err)
		}
	}
}

func TestJSONPenguins(t *testing.T) {
	var mass int64
	var beaks float64
	sexes := map[string]int{}
	for _, row := range jsonRows(t, JSON(testservice.Corpus(t, "vega/penguins.json")), 344) {
		grams, _ := row.Get("Body Mass (g)")
		sex, _ := row.Get("Sex")
		mass += grams.Int()
		sexes[sex.Text()]++
		if beak, _ := row.Get("Beak Length (mm)"); beak.Kind() == entry.KindFloat64 {
			beaks += beak.Float()
		} else {
			beaks += float64(beak.Int())
		}
	}
	if mass != 1437000 || math.Abs(beaks-15021.3) > 1e-6 || !maps.Equal(sexes, map[string]int{"MALE": 168, "FEMALE": 165, "": 10, ".": 1}) {
		t.Errorf("mass %d, beaks %v, sexes %v", mass, beaks, sexes)
	}
}

func TestJSONWebhooks(t *testing.T) {
	path := testservice.Corpus(t, "webhooks/github-events.ndjson")
	keys, created, repositories := map[string]int{}, 0, int64(0)
	for _, row := range jsonRows(t, JSON(path), 30) {
		for _, e := range row.Entries() {
			keys[e.Name]++
			if e.Name == "action" && e.Text() == "created" {
				created++
			}
			if e.Name == "repository" {
				id, _ := jsonRows(t, jsonText(e.Text()), 1)[0].Get("id")
				repositories += id.Int()
			}
		}
	}
	var senders int64
	for _, row := range jsonRows(t, JSON(path).Pointer("/sender"), 30) {
		id, _ := row.Get("id")
		senders += id.Int()
	}
	if len(keys) != 53 || keys["action"] != 24 || created != 9 || senders != 550474477 || repositories != 5621177758 {
		t.Errorf("%d keys, %d actions, %d created, senders %d, repositories %d", len(keys), keys["action"], created, senders, repositories)
	}
}

func TestJSONFromCSVKit(t *testing.T) {
	for name, want := range map[string][2]int{"testjson.json": {5, 7}, "testjson_multiline.json": {2, 3}} {
		all, err := rows.Of(jsonRows(t, JSON(testservice.Corpus(t, "csvkit/"+name)), want[0])...)
		if err != nil || all.Schema().Len() != want[1] {
			t.Errorf("%s: got the columns %s, %v", name, all.Schema(), err)
		}
	}
}
