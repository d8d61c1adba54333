package flow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

func TestOnNoteHearsWhatTheReportHolds(t *testing.T) {
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("Sales\n\na;b\n1;2\n")))
	report, err := f.Run(t.Context())
	if err != nil || len(report.Notes) == 0 {
		t.Fatalf("notes %q, error %v", report.Notes, err)
	}
	var heard []string
	hear := flow.OnNote(func(note string) { heard = append(heard, note) })
	if _, err := f.Fetch(t.Context(), hear); err != nil || !slices.Equal(heard, report.Notes) {
		t.Errorf("Fetch: heard %q, want %q; error %v", heard, report.Notes, err)
	}
	heard = nil
	if _, err := f.Columns(t.Context(), hear); err != nil || !slices.Equal(heard, report.Notes) {
		t.Errorf("Columns: heard %q, want %q; error %v", heard, report.Notes, err)
	}
}
