// Package testmeasure records what a source says of its progress.
package testmeasure

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
)

// Scan cuts a whole source, and returns its measures before the first piece and after each, as "done/total".
func Scan(t *testing.T, e extractor.Extractor) string {
	t.Helper()
	source, err := e.Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	cutter, err := source.Scan(t.Context(), extractor.Scan{Measure: true})
	if err != nil {
		t.Fatal(errors.Join(err, source.Close(t.Context())))
	}
	var measures []string
	for err == nil {
		done, total := cutter.(extractor.Measurer).Measure()
		measures = append(measures, fmt.Sprintf("%d/%d", done, total))
		_, err = cutter.Cut(t.Context(), extractor.Memory{})
	}
	if closing := errors.Join(cutter.Close(), source.Close(t.Context())); closing != nil || !errors.Is(err, io.EOF) {
		t.Fatal(err, closing)
	}
	return strings.Join(measures, " ")
}
