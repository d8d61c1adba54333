package flow_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

const wholeRows = 400_000

// lateFraction is a CSV text whose only fraction comes long after any sample.
var lateFraction = "id,qty\n" + strings.Repeat("1,1\n", wholeRows) + "2,2.5\n"

func TestLateValueWidensItsColumn(t *testing.T) {
	path, want := write(t, "in.csv", lateFraction), "id,qty\n"+strings.Repeat("1,1.0\n", wholeRows)+"2,2.5\n"
	for name, c := range map[string]struct {
		source  extractor.Extractor
		options []flow.Option
	}{
		"file":       {extractor.CSV(path), nil},
		"pipe":       {extractor.CSVFrom(io.MultiReader(strings.NewReader(lateFraction))), nil},
		"partitions": {extractor.CSV(path), []flow.Option{flow.Partitions(3)}},
		"job":        {extractor.CSV(path), []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(50_000)}},
	} {
		out := filepath.Join(t.TempDir(), "out.csv")
		report, err := flow.Extract(c.source).Load(loader.CSV(out)).Run(t.Context(), c.options...)
		if err != nil || read(t, out) != want || report.Counts.Read != wholeRows+1 || report.Counts.Written != wholeRows+1 {
			t.Errorf("%s: %+v, %v", name, report.Counts, err)
		}
		wantFiles(t, filepath.Dir(out), "out.csv")
	}
}

func TestNothingVisibleHappensTwice(t *testing.T) {
	source := flow.Extract(extractor.CSVFrom(strings.NewReader(lateFraction)))
	calls := 0
	n, err := source.Map(func(r rows.Row) (rows.Row, error) { calls++; return r, nil }).Count(t.Context())
	if err != nil || n != wholeRows+1 || calls != wholeRows+1 {
		t.Errorf("%d rows, %d calls, %v", n, calls, err)
	}
	var out strings.Builder
	if _, err := source.Load(loader.CSVTo(&out)).Run(t.Context()); err != nil || strings.Count(out.String(), "\n") != wholeRows+2 {
		t.Errorf("%d bytes, %v", out.Len(), err)
	}
}

func TestTypeErrorOfAGuessIsNoError(t *testing.T) {
	text := "code\n" + strings.Repeat("1\n", 2*wholeRows) + "A1\n"
	n, err := flow.Extract(extractor.CSVFrom(strings.NewReader(text))).Filter(expr.Col("code").StartsWith("A")).Count(t.Context())
	if n != 1 || err != nil {
		t.Errorf("%d, %v", n, err)
	}
}

func TestEarlyStopTypesByTheRecordsThatItNeeds(t *testing.T) {
	source := flow.Extract(extractor.CSVFrom(strings.NewReader(lateFraction + "3,text\n")))
	for limit, want := range map[int]entry.Kind{5: entry.KindInt64, wholeRows: entry.KindInt64, wholeRows + 1: entry.KindFloat64} {
		for _, f := range []flow.Flow{source.Limit(limit), source.Map(failOn(0)).Limit(limit)} {
			got, err := f.Fetch(t.Context())
			if err != nil || got.Column(1).Type.Kind != want {
				t.Errorf("limit %d: %v, %v", limit, got.Schema(), err)
			}
		}
	}
}

func TestClosedSchemaIsCheckedBeforeTheRun(t *testing.T) {
	source := flow.Extract(extractor.CSVFrom(strings.NewReader("id,price,name\n1,2,x\n")))
	var out strings.Builder
	_, err := source.Load(loader.CSVTo(&out)).Filter(expr.Col("prise").Gt(1)).Run(t.Context())
	wantError(t, err, "Filter(prise > 1) at types_test.go:", `no column "prise"; the nearest is "price"`)
	_, err = source.Load(loader.CSVTo(&out)).With("x", expr.Col("name").Mul(2)).Run(t.Context())
	wantError(t, err, `With("x", name * 2) at types_test.go:`, "string")
	_, err = source.Filter(expr.Col("price")).Run(t.Context())
	wantError(t, err, "not bool")
	if out.Len() > 0 {
		t.Errorf("wrote %q", out.String())
	}
	schema, err := source.Drop("name").With("half", expr.Col("price").Div(2)).Schema(t.Context())
	if err != nil || schema.String() != "{id: int64, price: int64, half: float64}" {
		t.Errorf("%v, %v", schema, err)
	}
}

func TestStructsYieldsThoseBeforeAFailure(t *testing.T) {
	type item struct{ ID int8 }
	var got []item
	var failure error
	for v, err := range flow.Structs[item](t.Context(), ids(200)) {
		if failure = err; err == nil {
			got = append(got, v)
		}
	}
	if wantError(t, failure, "Structs() at types_test.go:", `column "id"`, "128"); len(got) != 127 || got[126].ID != 127 {
		t.Errorf("got %d structs", len(got))
	}
}

func TestMisfitDoesNotUseUpAnotherSource(t *testing.T) {
	names := flow.Extract(extractor.JSONFrom(io.MultiReader(strings.NewReader(strings.Repeat("{\"id\":3}\n", wholeRows) + "{\"id\":2}\n"))))
	n, err := flow.Extract(extractor.CSV(write(t, "in.csv", lateFraction))).SemiJoin(names, flow.On("id")).Filter(expr.Col("qty").Gt(2)).Count(t.Context())
	if n != 1 || err != nil {
		t.Errorf("%d, %v", n, err)
	}
}
