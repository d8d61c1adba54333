// Package story tests the examples that print their findings and write charts.
package story

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Check runs an example, which must print its output.txt, and write files that each contain some text.
func Check(t *testing.T, run func(ctx context.Context, out io.Writer, folder string) error, files map[string]string) {
	t.Helper()
	var out strings.Builder
	folder := t.TempDir()
	if err := run(t.Context(), &out, folder); err != nil {
		t.Fatal(err)
	}
	want, err := os.ReadFile("output.txt")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), out.String()); diff != "" {
		t.Errorf("the output differs (-want +got):\n%s", diff)
	}
	for name, text := range files {
		if got, err := os.ReadFile(filepath.Join(folder, name)); err != nil || !strings.Contains(string(got), text) {
			t.Errorf("%s lacks %q: %v", name, text, err)
		}
	}
}
