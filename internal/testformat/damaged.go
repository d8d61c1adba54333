package testformat

import (
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// Frugal fails the test if read, whose input is small, allocates more than such an input can need.
func Frugal(t testing.TB, read func()) {
	t.Helper()
	const most = 256 << 20
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	if read(); allocated()-before > most {
		t.Fatalf("%d MiB were allocated", (allocated()-before)>>20)
	}
}

// Salvage returns the first rows of a small source that may be damaged in any way, unless reading
// them fails. It fails the test on a panic or on a large allocation.
func Salvage(t testing.TB, e extractor.Extractor) (got rows.Rows, ok bool) {
	t.Helper()
	Frugal(t, func() {
		var err error
		got, err = flow.Extract(e).Limit(1000).Fetch(t.Context(), flow.Workers(1))
		if ok = err == nil; !ok && strings.Contains(err.Error(), "panic") {
			t.Fatal(err)
		}
	})
	for k := range got.Schema().Len() {
		for i := range got.Len() {
			_ = got.Column(k).Value(i).String() // it panics if the column is not sound
		}
	}
	return got, ok
}
