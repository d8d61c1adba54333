package flowtest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

var update = flag.Bool("flowtest.update", false, "rewrite the golden files of flowtest.Golden")

// updating also obeys a test's own -update flag, which this package leaves to the test to define.
func updating() bool {
	own := flag.Lookup("update")
	return *update || os.Getenv("ROWMILL_UPDATE") == "1" || own != nil && own.Value.String() == "true"
}

// Golden runs f and fails the test unless its columns, types and rows are those in a file.
//
// It writes the file, as a [Table] with types, when the test runs with -flowtest.update, with an -update
// flag of its own, or with ROWMILL_UPDATE=1. A file that matches within the options is left as it is.
func Golden(t testing.TB, f flow.Flow, path string, options ...Option) {
	t.Helper()
	got := goldenText(fetch(t, f))
	want, err := os.ReadFile(path)
	if err == nil {
		err = compareGolden(string(want), got, options)
	}
	switch {
	case err == nil:
	case !updating():
		t.Errorf("golden file %s: %v\nTo accept the flow's rows, run the test with -flowtest.update.", path, err)
	default:
		if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
			err = os.WriteFile(path, []byte(got), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("wrote %s", path)
	}
}

func goldenText(chunk rows.Rows) string {
	names := chunk.Schema().Names()
	lines := [][]string{nil}
	for _, f := range chunk.Schema().Fields() {
		if !standsBare(f.Name) || strings.Contains(f.Name, ":") {
			f.Name = strconv.QuoteToGraphic(f.Name)
		}
		lines[0] = append(lines[0], f.String())
	}
	for _, r := range recordsOf(chunk) {
		lines = append(lines, r.texts(names))
	}
	return layOut(lines)
}

func compareGolden(want, got string, options []Option) error {
	if want = strings.ReplaceAll(want, "\r\n", "\n"); want == got {
		return nil
	}
	var headers [2][]string
	var sides [2]rows.Rows
	for i, text := range []string{want, got} {
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		fields, err := readHeader(lines[0])
		if err != nil {
			return err
		}
		if sides[i], err = readRows(fields, lines[1:], goldenValue); err != nil {
			return err
		}
		headers[i] = split(lines[0])
	}
	if !slices.Equal(headers[0], headers[1]) {
		return fmt.Errorf("the columns differ (-want +got):\n- %s\n+ %s", strings.Join(headers[0], " | "), strings.Join(headers[1], " | "))
	}
	if diff := Diff(sides[0], sides[1], options...); diff != "" {
		return fmt.Errorf("the rows differ (-want +got):\n%s", strings.TrimSuffix(diff, "\n"))
	}
	return nil
}

// goldenValue leaves as text what cannot be read back, such as a list that holds NaN.
func goldenValue(text string, t entry.Type) (entry.Value, error) {
	if v, err := typedValue(text, t); err == nil && v.Err() == nil {
		return v, nil
	}
	return entry.String("", text).Value, nil
}
