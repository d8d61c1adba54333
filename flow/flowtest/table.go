package flowtest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// Extractor reads the rows of a [Table].
func Extractor(t testing.TB, table string) extractor.Extractor {
	t.Helper()
	return extractor.Chunks(Table(t, table))
}

// Table reads a line of names, then a line for each row, with | between the cells.
// A cell is null, a bool, an int64, a float64 (3.0), an ISO 8601 date or time, a JSON object or
// array, or else text. Go's quotes make anything text, and a blank cell is a missing key.
func Table(t testing.TB, table string) rows.Rows {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(table), "\n")
	names := split(lines[0])
	var list []rows.Row
	for i, line := range lines[1:] {
		texts := split(line)
		if len(texts) != len(names) {
			t.Fatalf("row %d of the table has %d cells, want %d", i, len(texts), len(names))
		}
		var row rows.Row
		for k, text := range texts {
			if text != "" {
				row = row.With(entry.Entry{Name: names[k], Value: valueOf(text)})
			}
		}
		list = append(list, row)
	}
	chunk, err := rows.Of(list...)
	if err != nil {
		t.Fatal(err)
	}
	if chunk.Len() == 0 {
		return rows.New(nil, 0, names, make([]rows.Column, len(names)))
	}
	return chunk
}

func split(line string) (texts []string) {
	for more := true; more; {
		line = strings.TrimSpace(line)
		quoted, _ := strconv.QuotedPrefix(line)
		var rest string
		rest, line, more = strings.Cut(line[len(quoted):], "|")
		texts = append(texts, strings.TrimSpace(quoted+rest))
	}
	return texts
}

func valueOf(text string) entry.Value {
	switch text[0] {
	case '"':
		if s, err := strconv.Unquote(text); err == nil {
			return entry.String("", s).Value
		}
	case '{', '[':
		return entry.JSON("", text).Value
	}
	switch text {
	case "null":
		return entry.Value{}
	case "true", "false":
		return entry.Bool("", text == "true").Value
	}
	if v, ok := parse.Number([]byte(text)); ok {
		return v
	}
	if m, ok := parse.ScanMoment([]byte(text)); ok {
		t := entry.Type{Kind: m.Kind}
		if m.Kind.IsTimestamp() && m.Nanos != 0 {
			t.Scale = entry.Nanos
		}
		if m.Kind == entry.KindTimestamp {
			t.Zone = parse.Zone(m.Offset)
		}
		if v, err := m.Value(&t); err == nil {
			return v
		}
	}
	return entry.String("", text).Value
}
