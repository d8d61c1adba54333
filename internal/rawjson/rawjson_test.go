package rawjson_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/rawjson"
)

func TestMemberAgreesWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", `\u0061`, "plain text", `\"`, `\\`, "é", "¢", "ܐ", "#", "]", "},"}
	text := func(most int) string {
		s := `"`
		for range r.IntN(most + 1) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s + `"`
	}
	for range 3000 {
		members := []string{text(1) + ":" + text(8), text(1) + ":[" + text(8) + ",1]", text(2) + ":{" + text(3) + ":null}", text(1) + ":-1.5"}
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		raw := "{" + strings.Join(members[:r.IntN(5)], ",") + "}"
		want := map[string]json.RawMessage{"a": nil}
		if err := json.Unmarshal([]byte(raw), &want); err != nil {
			t.Fatal(err)
		}
		for key, value := range want {
			if got, ok := rawjson.Member(raw, key); got != string(value) || ok != (value != nil) {
				t.Fatalf("%q in %s: got %s, %v; want %s", key, raw, got, ok, value)
			}
		}
	}
}
