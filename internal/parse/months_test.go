package parse_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

func TestTimestampsOfRecurringMonthsAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	texts := make([]entry.Value, 20_000)
	for i := range texts {
		texts[i] = entry.String("", fmt.Sprintf("%d-%02d-%02d%c%02d:07:09%s", 1990+10*r.IntN(3), r.IntN(4), r.IntN(33), "TTTTx"[r.IntN(5)],
			r.IntN(25), []string{"Z", "Z", "Z", ".5Z", ".25Z", "+01:00", "?"}[r.IntN(7)])).Value
	}
	column := rows.ColumnOf(nil, texts)
	got := parse.Column(nil, &column, entry.TimestampType(entry.Micros, "UTC"), func(int, error) bool { return true })
	for i, text := range texts {
		if want, err := time.Parse(time.RFC3339, text.Text()); (err != nil) != got.IsNull(i) || err == nil && !want.Equal(got.Value(i).Time()) {
			t.Fatalf("%v: got %v, want %v, %v", text, got.Value(i), want, err)
		}
	}
}
