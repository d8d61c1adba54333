package flow_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func TestRejectsCanBeRepairedAndFedBackIn(t *testing.T) {
	const header = "id,note,n\n"
	divide := func(text string) flow.Flow {
		return flow.Extract(extractor.CSVFrom(strings.NewReader(text))).With("q", expr.Lit(8).Div(expr.Col("n")))
	}
	rejects := filepath.Join(t.TempDir(), "rejects.ndjson")
	if got := fetchIDs(t, divide(header+"1,a,2\n2,\"two\nlines\",0\n3,b,4,extra\n4,c,8\n"), flow.Skip(2, loader.NDJSON(rejects))); !slices.Equal(got, []int64{1, 4}) {
		t.Fatalf("got %v", got)
	}
	text, repair := header, strings.NewReplacer(",0", ",1", ",extra", "")
	for reject, err := range flow.Structs[struct{ Raw string }](t.Context(), flow.Extract(extractor.JSON(rejects))) {
		if err != nil {
			t.Fatal(err)
		}
		text += repair.Replace(reject.Raw) + "\n"
	}
	want := `{"id":2,"note":"two\nlines","n":1,"q":8.0}` + "\n" + `{"id":3,"note":"b","n":4,"q":2.0}` + "\n"
	if got := ndjson(t, divide(text)); got != want {
		t.Errorf("got %s", got)
	}
}
