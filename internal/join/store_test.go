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
	all := values.With("id", integers(n, itself))
	right := flow.Extract(extractor.Chunks(all.Slice(0, n/3), all.Slice(n/3, n)))
	got, err := left.LeftJoin(right, flow.On("id")).Drop("id").Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want := got
	for k, name := range values.Schema().Names() {
		want = want.With(name, values.Column(k).TakeOrNull(nil, at))
	}
	testrows.Same(t, got, want)

	// With no partner, each right row comes once, with its own key.
	strangers := table([]string{"id"}, integers(1, func(int) int { return -1 }))
	if got, err = strangers.FullJoin(right, flow.On("id")).Fetch(t.Context()); err != nil {
		t.Fatal(err)
	}
	testrows.Same(t, got.Slice(1, got.Len()).Select(all.Schema().Names()...), all)
}
