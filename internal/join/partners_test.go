package join_test

import (
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testrows"
)

func TestLargeRightSideKeepsItsValues(t *testing.T) {
	const n = 30_000
	r := rand.New(rand.NewPCG(1, 0))
	values := testrows.Random(r, n, []entry.Type{entry.StringType, entry.BoolType, entry.UUIDType, entry.Int64Type, entry.DecimalType(38, 10)})
	at := make([]int32, 5000)
	for i := range at {
		at[i] = r.Int32N(n+n/8) - n/8
	}
	left := table([]string{"id"}, integers(len(at), func(i int) int { return int(at[i]) }))
	got, err := left.LeftJoin(flow.Extract(extractor.Chunks(values.With("id", integers(n, itself)))), flow.On("id")).Drop("id").Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := got
	for k, name := range values.Schema().Names() {
		want = want.With(name, values.Column(k).TakeOrNull(nil, at))
	}
	testrows.Same(t, got, want)
}
