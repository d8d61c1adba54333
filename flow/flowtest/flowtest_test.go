package flowtest_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/loader"
)

type city struct {
	ID   int    `rowmill:"id"`
	Name string `rowmill:"name"`
}

func TestFlowsThroughMemory(t *testing.T) {
	const table = "id | name\n1 | Oslo\n2 | \"a|b\""
	want := []city{{1, "Oslo"}, {2, "a|b"}}
	var got []city
	var memory loader.Memory
	flowtest.EqualStructs(t, flow.Extract(flowtest.Extractor(t, table)).Load(loader.Structs(&got)), want)
	flowtest.Equal(t, flow.Extract(extractor.Structs(want)).Load(&memory), table)
	if !slices.Equal(got, want) || !cmp.Equal(memory.Rows(), flowtest.Table(t, table), flowtest.Options()) {
		t.Errorf("loaded %v and\n%v", got, memory.Rows())
	}
}

func TestLimitStopsAnIterator(t *testing.T) {
	pulled := 0
	endless := func(yield func(city, error) bool) {
		for pulled++; yield(city{pulled, "x"}, nil); pulled++ { // the clauses do the work
		}
	}
	flowtest.Equal(t, flow.Extract(extractor.StructSeq(endless)).Limit(2), "id | name\n1 | x\n2 | x")
	if pulled != 2 {
		t.Errorf("pulled %d structs, want 2", pulled)
	}
}
