package table

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/human"

	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/entry"
	_ "github.com/rowmill/rowmill/internal/testseed"
)

func TestFitCutsTextAndThenLeavesOutTheMiddle(t *testing.T) {
	column := func(name, cell string, numbers bool) Column {
		return Column{Head: []string{name}, Cells: []string{cell}, Numbers: numbers, Whole: numbers}
	}
	wide := Table{
		column("id", "1234567890123456789012345", true), column("b", "middle", false),
		column("c", "middle", false), column("note", strings.Repeat("語", 30), false),
	}
	for width, want := range map[int]string{
		70: "1234567890123456789012345 | middle | middle | 語語語語語語語語語語語…\n",
		55: "1234567890123456789012345 | … | 語語語語語語語語語語語…\n",
		10: "12345… | …\n",
	} {
		if got, _ := wide.Fit(width); !strings.HasSuffix(got.String(), "-\n"+want) {
			t.Errorf("in %d got\n%swant\n%s", width, got, want)
		}
	}
}

func TestFittedLinesAreNarrowAndPrintable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(5, 100).Draw(t, "width")
		var fields []entry.Field
		for _, name := range rapid.SliceOfN(rapid.String(), 1, 8).Draw(t, "names") {
			fields = append(fields, entry.Field{Name: name, Type: rapid.SampledFrom([]entry.Type{entry.StringType, entry.Int64Type}).Draw(t, "type")})
		}
		fitted, _ := Of(fields, 2, func(int, string) (entry.Value, bool) {
			return entry.String("", rapid.String().Draw(t, "cell")).Value, true
		}).Fit(width)
		lines := strings.Split(fitted.String(), "\n")
		for _, line := range lines {
			if len(lines) != 6 || human.Terminal.StringWidth(line) > width || strings.ContainsFunc(line, unprintable) {
				t.Fatalf("got\n%s", fitted)
			}
		}
	})
}
