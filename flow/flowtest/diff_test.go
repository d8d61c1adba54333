package flowtest_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
)

// That this does not panic shows that flowtest leaves the name free.
var update = flag.Bool("update", false, "rewrite the golden files")

func TestDiff(t *testing.T) {
	unordered, approx := flowtest.Unordered(), flowtest.Approx(0.15)
	check := func(want, got, diff string, options ...flowtest.Option) {
		t.Helper()
		text := flowtest.Diff(flowtest.Table(t, want), flowtest.Table(t, got), options...)
		if text = strings.Join(strings.Fields(text), " "); !strings.Contains(text, diff) || diff == "" && text != "" {
			t.Errorf("%q against %q: want %q in %q", want, got, diff, text)
		}
	}
	check("a\n1\n2", "a\n1\n3", "0 | 1 - 1 | 2 + 1 | 3 | ^")
	check("a\n1\n2\n3\n4\n5", "a\n1\n2\n4\n5", "row | a 1 | 2 - 2 | 3 2 | 4 rows: want 5, got 4, 1 not equal")
	check("a\n1", "a\n\"1\"", `- 0 | 1 + 0 | "1"`)
	check("a\n1", "a: int32\n1", "- 0 | int64(1) + 0 | int32(1)")
	check("a|b\n1|null", "a|b\n1|", "- 0 | 1 | null + 0 | 1 | | | ^^^^")
	check("a|b\n1|2", "b|a\n2|1", "")
	check("a", "a\n1", "+ 0 | 1")
	check("a: timestamp(ms,UTC)\n2027-01-02T00:00:00Z", "a\n2027-01-02T00:00:00Z", "", unordered)
	check("a\n1\n2", "a\n2\n1", "not equal")
	check("a\n1\n1\n2", "a\n2\n1\n2", "- 1 | 1 + 2 | 2", unordered)
	check("a\n1.0", "a\n1.1", "", approx)
	check("a\n1.0", "a\n1.2", "not equal", approx)
	check("a: list<float64>\n[1.0]", "a: list<float64>\n[1.1]", "", approx)
	check("a\n1.1\n1.0", "a\n1.1\n1.2", "", approx, unordered)
	check("a\n1.0\n1.0", "a\n1.1\n1.2", "1 not equal", approx, unordered)
	check("a|b|c|d|e|f|g|h|i|j\n1|1|1|1|1|1|1|1|1|1", "a|b|c|d|e|f|g|h|i|j\n1|1|1|1|1|1|1|1|1|2", "| g | j -")
	check("a"+strings.Repeat("\n1", 500), "a"+strings.Repeat("\n2", 500), "+ 19 | 2 | ^ rows: want 500, got 500, 500 not equal, of which")
}

func TestOptions(t *testing.T) {
	one, two := flowtest.Table(t, "a\n1\n2"), flowtest.Table(t, "a\n2\n1")
	for _, pair := range [][2]any{
		{one, two}, {one.Row(0), two.Row(0)}, {entry.Int("a", 1), entry.Int("a", 2)}, {entry.Int("a", 1).Value, entry.Int("a", 2).Value},
	} {
		if diff := cmp.Diff(pair[0], pair[1], flowtest.Options()); !strings.Contains(diff, "int64(2)") || !cmp.Equal(pair[0], pair[0], flowtest.Options()) {
			t.Errorf("%T: got the diff %q", pair[0], diff)
		}
	}
	expect.Equal(t, cmp.Equal(one, two, flowtest.Options(flowtest.Unordered())), true)
	expect.Equal(t, cmp.Equal(entry.Int("a", 1), entry.Int("b", 1), flowtest.Options()), false)
}

func TestTableTypes(t *testing.T) {
	const header = `zip: string | "a: b" | n: uint8 | m: map<string, struct<at: timestamp(ms,UTC), tags: list<string>>>`
	const want = "{zip: string, a: b: int64, n: uint8, m: map<string, struct<at: timestamp(ms,UTC), tags: list<string>>>}"
	expect.Equal(t, flowtest.Table(t, header+"\n1234 | 1 | null | null").Schema().String(), want)
	for table, want := range map[string]string{
		"a: money\n1": "unknown type", "a: decimal\n1": "unknown type", "a: list<money>\n1": "unknown type", "a | a": "twice",
		"a: int8\n300": `row 0 of the table, column "a"`, "a | b\n1": "has 1 cells, want 2",
	} {
		fails(t, want, func(t *T) { flowtest.Table(t, table) })
	}
}

func setUpdate(t *testing.T, on bool) {
	was := *update
	*update = on
	t.Cleanup(func() { *update = was })
}

func TestGolden(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out.golden")
	golden := func(table string, options ...flowtest.Option) func(*T) {
		return func(t *T) { flowtest.Golden(t, flow.Extract(flowtest.Extractor(t, table)), path, options...) }
	}
	const table = "id | x | s\n1 | 1.5 | \"null\"\n2 | 2.5 | null"
	setUpdate(t, false)
	fails(t, "run the test with -flowtest.update", golden(table))
	setUpdate(t, true)
	expect.Equal(t, failures(golden(table)), "")
	setUpdate(t, false)
	text, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	expect.Equal(t, string(text), "id: int64 | x: float64 | s: string\n1         | 1.5        | \"null\"\n2         | 2.5        | null\n")

	expect.Equal(t, failures(golden(table)), "")
	expect.Equal(t, failures(golden("id | x | s\n2 | 2.51 | null\n1 | 1.5 | \"null\"", flowtest.Unordered(), flowtest.Approx(0.1))), "")
	fails(t, "1 not equal", golden(strings.Replace(table, `"null"`, `"a"`, 1)))
	fails(t, "1 not equal", golden(strings.Replace(table, "2 |", "3 |", 1)))
	fails(t, "+ id: int32 | x", golden(strings.Replace(table, "id", "id: int32", 1)))
}

func TestGoldenHoldsEveryType(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for i := range 60 {
		all := testrows.Random(r, 6, []entry.Type{testrows.RandomType(r, 0), testrows.RandomType(r, 0), entry.Int64Type})
		path := filepath.Join(t.TempDir(), fmt.Sprint(i))
		golden := func(chunk rows.Rows) func(*T) {
			return func(t *T) { flowtest.Golden(t, flow.Extract(extractor.Chunks(chunk)), path, flowtest.Unordered()) }
		}
		setUpdate(t, true)
		expect.Equal(t, failures(golden(all)), "")
		setUpdate(t, false)
		expect.Equal(t, failures(golden(all.Take([]int32{5, 4, 3, 2, 1, 0}))), "")
		fails(t, "want 6, got 5", golden(all.Slice(0, 5)))
	}
}
