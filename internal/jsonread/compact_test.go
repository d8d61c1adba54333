package jsonread

import (
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestCompactAgreesWithEntryJSON(t *testing.T) {
	var arena rows.Arena
	for seed := range uint64(3000) {
		w := newWriter(seed, "\n", "\r\n  ")
		texts, valid := []entry.Value{{}}, true
		for range 3 {
			text := w.space() + pick(w, string(w.damaged()), w.value(w.IntN(9), 0)) + w.space()
			texts, valid = append(texts, entry.Binary(entry.KindString, text)), valid && entry.JSON("", text).Kind() == entry.KindJSON
		}
		got, ok := Compact(&arena, new(rows.ColumnOf(nil, texts)))
		if ok != valid || ok && !got.IsNull(0) {
			t.Fatalf("%q: ok is %v, want %v and a null first", texts, ok, valid)
		}
		for i := 1; ok && i < len(texts); i++ {
			if want := entry.JSON("", texts[i].Text()).Text(); got.Text(i) != want {
				t.Fatalf("%q: got %q, want %q", texts[i], got.Text(i), want)
			}
		}
		arena.Reset()
	}
}
