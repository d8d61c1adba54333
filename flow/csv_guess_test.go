package flow_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

// The sample reads 1.234 as a fraction. The last row shows that it is not, and the type stays float64.
func TestALateValueChangesHowEarlierOnesAreRead(t *testing.T) {
	text := "v;pad\n" + strings.Repeat("1.234;"+strings.Repeat("x", 100)+"\n", 20_000) + "0,5;x\n"
	report, err := flow.Extract(extractor.CSVFrom(strings.NewReader(text))).Filter(expr.Col("v").Eq(1234)).Run(t.Context())
	if err != nil || report.Counts.Read != 20_001 || report.Counts.Filtered != 1 {
		t.Errorf("got %+v, %v", report.Counts, err)
	}
	if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "the separator is ';'") {
		t.Errorf("got notes %q", report.Notes)
	}
}
