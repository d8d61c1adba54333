package flow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/storage"
)

// throughHoldingCalls gives each id, from the last, the number of rows with its share, and a running sum of those.
func throughHoldingCalls(left, right flow.Flow) flow.Flow {
	id := expr.Col("id")
	return left.Join(right.Select("share"), flow.On("share")).
		GroupBy("id").Aggregate(expr.Count().As("peers")).
		Window(flow.Over().OrderBy(id.Asc()), expr.Col("peers").Sum().As("running")).
		SortBy(id.Desc())
}

func checkHeld(t *testing.T, s scenario, text string) {
	t.Helper()
	type result struct{ ID, Peers, Running int }
	var got, want []result
	var ids []int
	peers, running := map[int]int{}, 0
	for id := range s.Records {
		if id%17 != 16 && id%11 != 0 {
			ids = append(ids, id)
			peers[id%11]++
		}
	}
	for _, id := range ids {
		if running += peers[id%11]; id%2 == 0 {
			want = append([]result{{id, peers[id%11], running}}, want...)
		}
	}
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

var holdingScenarios = []scenario{
	{Format: "csv", Partitions: 1, Holding: true},
	{Format: "ndjson", Partitions: 2, Holding: true},
}

func TestFailingCallsUnderHeldRowsLeaveTheSameBytesAndNoSpillFile(t *testing.T) {
	for _, s := range holdingScenarios {
		s.Records, s.ChunkSize = 18, 10
		t.Run(s.Format, func(t *testing.T) {
			t.Parallel()
			want, random := s.undisturbed(t), rand.New(rand.NewPCG(2, 0))
			for n := int64(1); failCall(t, s.create(t), want, n) != ""; {
				n += 1 + random.Int64N(24)
			}
		})
	}
}

func TestKillUnderHeldRowsLeavesTheSameBytesAndNoSpillFile(t *testing.T) {
	const moments = 10
	for _, s := range holdingScenarios {
		s.Records, s.ChunkSize = 60, 25
		t.Run(s.Format, func(t *testing.T) {
			t.Parallel()
			want, calls := s.undisturbed(t), testkill.Count(t, victim{Scenario: s.create(t)})
			for moment := range int64(moments) {
				v := victim{Scenario: s.create(t), Call: 1 + moment*calls/moments}
				when := fmt.Sprintf("%+v", v)
				if testkill.Count(t, v) != 0 && v.Call <= calls/2 { // runs differ by a few calls
					t.Fatalf("%s was not killed", when)
				}
				want.checkWhole(t, v.Scenario, when)
				repo, err := sqlite.OpenRepository(t.Context(), v.Scenario.repositoryFile())
				if err != nil {
					t.Fatalf("%s: %v", when, err)
				}
				report, err := v.Scenario.run(t.Context(), storage.Local(), repo, new(meter))
				if errors.Is(err, batch.ErrAlreadyComplete) {
					err = nil
				}
				if err := errors.Join(err, repo.Close()); err != nil {
					t.Fatalf("%s: %v", when, err)
				}
				want.check(t, v.Scenario, report, when)
			}
		})
	}
}
