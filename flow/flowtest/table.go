package flowtest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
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
//
// A name may be followed by a type as [entry.Type] prints it: "price: decimal(9,2)", "zip: string".
// The column's cells, but for null, are then read as that type.
func Table(t testing.TB, table string) rows.Rows {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(table), "\n")
	fields, err := readHeader(lines[0])
	if err != nil {
		t.Fatal(err)
	}
	chunk, err := readRows(fields, lines[1:], typedValue)
	if err != nil {
		t.Fatal(err)
	}
	return withTypes(chunk, fields)
}

func readRows(fields []entry.Field, lines []string, read func(text string, t entry.Type) (entry.Value, error)) (rows.Rows, error) {
	list := make([]rows.Row, len(lines))
	for i, line := range lines {
		texts := split(line)
		if len(texts) != len(fields) {
			return rows.Rows{}, fmt.Errorf("row %d of the table has %d cells, want %d", i, len(texts), len(fields))
		}
		for k, text := range texts {
			if text == "" {
				continue
			}
			v, err := read(text, fields[k].Type)
			if err != nil {
				return rows.Rows{}, fmt.Errorf("row %d of the table, column %q: %w", i, fields[k].Name, err)
			}
			list[i] = list[i].With(entry.Entry{Name: fields[k].Name, Value: v})
		}
	}
	if len(list) == 0 {
		return rows.Empty(rows.NewSchema(fields...)), nil
	}
	return rows.Of(list...)
}

// withTypes gives a column its declared type even where it holds only nulls.
func withTypes(chunk rows.Rows, fields []entry.Field) rows.Rows {
	for _, f := range fields {
		if k := chunk.Schema().Index(f.Name); k >= 0 && f.Type.Kind != entry.KindAny && chunk.Uniform() {
			chunk = chunk.With(f.Name, cast.Column(nil, chunk.Column(k), f.Type, nil))
		}
	}
	return chunk
}

func typedValue(text string, t entry.Type) (entry.Value, error) {
	v := valueOf(text)
	switch {
	case t.Kind == entry.KindAny || v.IsNull():
		return v, nil
	case t.Kind.IsNested() || t.Kind == entry.KindJSON:
		v = entry.JSON("", unquote(text)).Value
	default:
		v = entry.String("", unquote(text)).Value
	}
	return cast.Value(v, t)
}

func unquote(text string) string {
	if s, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return s
	}
	return text
}

// textOf returns a value's cell.
func textOf(v entry.Value) string {
	text := v.String()
	if !standsBare(text) || v.Kind() == entry.KindString && !valueOf(text).Equal(v) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

func standsBare(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && !strings.ContainsAny(text[:1], "\"'`") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == '|' || r == utf8.RuneError || !strconv.IsGraphic(r) })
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
	if v, ok := parse.Temporal([]byte(text)); ok {
		return v
	}
	return entry.String("", text).Value
}
