package csvread

import (
	"math/rand/v2"
	"testing"

	"github.com/rowmill/rowmill/rows"
)

func TestFieldsOfOnePatternHaveTheSameEvidence(t *testing.T) {
	const alphabet = "0000123456789123..-"
	r, compared := rand.New(rand.NewPCG(1, 0)), 0
	s, first := speller{dialect: Dialect{Separator: ','}}, map[uint32]Evidence{}
	for range 300_000 {
		field := rows.Alloc[byte](nil, 1+r.IntN(17))
		for i := range field {
			field[i] = alphabet[r.IntN(len(alphabet))]
		}
		pattern, got := patternOf(field), s.evidenceOf(field)
		if want, ok := first[pattern]; !ok {
			first[pattern] = got
		} else if pattern != 0 {
			if compared++; got != want {
				t.Fatalf("%q has the evidence %v, and another of its pattern has %v", field, got, want)
			}
		}
	}
	if compared < 100_000 {
		t.Errorf("only %d fields were compared", compared)
	}
}
