package extractor

import (
	"slices"
	"testing"

	"github.com/rowmill/rowmill/rows"
)

func TestMemorySplitsResumesAndReportsBadRecords(t *testing.T) {
	type item struct {
		N    int
		Text string
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	items := make([]item, 3*pieceRecords)
	for i := range items {
		items[i].N = i
	}
	items[5000].Text = "\xff"
	source, err := Structs(items).Open(t.Context(), nil)
	must(err)
	parts, err := source.(Splitter).Split(t.Context(), 2)
	must(err)
	var got []item
	var failed []string
	for _, part := range parts {
		cutter, err := source.Scan(t.Context(), Scan{Part: part})
		must(err)
		for piece, _ := cutter.Cut(t.Context(), Memory{}); piece != nil; piece, _ = cutter.Cut(t.Context(), Memory{}) {
			resumed, err := source.Scan(t.Context(), Scan{Part: part, From: piece.Position()})
			must(err)
			again, err := resumed.Cut(t.Context(), Memory{})
			must(err)
			decoded, err := again.Decode()
			must(err)
			for _, chunk := range decoded.Chunks {
				structs, err := rows.ToStructs[item](chunk)
				must(err)
				got = append(got, structs...)
			}
			for _, failure := range decoded.Failures {
				failed = append(failed, failure.Err.Key)
			}
		}
	}
	if !slices.Equal(got, slices.Concat(items[:5000], items[5001:])) || !slices.Equal(failed, []string{"5000"}) {
		t.Errorf("read %d of %d records; these failed: %v", len(got), len(items), failed)
	}

	state, err := source.(Resumable).State()
	must(err)
	_, err = Structs(slices.Clone(items)).Open(t.Context(), state)
	must(err)
	items[9].N++
	if _, err = Structs(items).Open(t.Context(), state); err == nil {
		t.Error("changed records were resumed")
	}
}
