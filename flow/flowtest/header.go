package flowtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

// readHeader reads a table's first line. A column that declares no type has the type any.
func readHeader(line string) ([]entry.Field, error) {
	var fields []entry.Field
	for _, text := range split(line) {
		field, ok := readField(text)
		if !ok {
			return nil, fmt.Errorf("the table's column %q has an unknown type; a name with a colon and a space needs quotes", text)
		}
		if slices.ContainsFunc(fields, func(f entry.Field) bool { return f.Name == field.Name }) {
			return nil, fmt.Errorf("the table has the column %q twice", field.Name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func readField(text string) (entry.Field, bool) {
	quoted, _ := strconv.QuotedPrefix(text)
	name, typeName, typed := strings.Cut(text[len(quoted):], ": ")
	field, ok := entry.Field{Name: unquote(quoted + strings.TrimSpace(name)), Type: entry.AnyType}, true
	if typed {
		field.Type, ok = readType(strings.TrimSpace(typeName))
	}
	return field, ok
}

var (
	typeSyntax = regexp.MustCompile(`^(\w+)(?:[(<](.*)[)>])?$`)
	units      = map[string]uint8{"s": entry.Seconds, "ms": entry.Millis, "us": entry.Micros, "ns": entry.Nanos}
)

// readType is the inverse of [entry.Type.String].
func readType(text string) (entry.Type, bool) {
	match := typeSyntax.FindStringSubmatch(text)
	if match == nil {
		return entry.Type{}, false
	}
	var t entry.Type
	for t.Kind.String() != match[1] && t.Kind < entry.KindAny {
		t.Kind++
	}
	arguments := append(splitArguments(match[2]), "") // so that there are two
	first, _ := readType(arguments[0])
	second, _ := readType(arguments[1])
	switch t.Kind {
	case entry.KindDecimal:
		_, _ = fmt.Sscan(arguments[0]+" "+arguments[1], &t.Precision, &t.Scale)
	case entry.KindTimestamp, entry.KindDateTime:
		t.Scale, t.Zone = units[arguments[0]], arguments[1]
	case entry.KindList:
		t = entry.ListType(first)
	case entry.KindMap:
		t = entry.MapType(first, second)
	case entry.KindStruct:
		for _, argument := range arguments[:len(arguments)-1] {
			field, _ := readField(argument)
			t.Fields = append(t.Fields, field)
		}
	}
	// Whatever was misread above prints as something else.
	return t, strings.ReplaceAll(t.String(), " ", "") == strings.ReplaceAll(text, " ", "")
}

// splitArguments cuts at the commas that are outside brackets.
func splitArguments(text string) (arguments []string) {
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(' || c == '<':
			depth++
		case c == ')' || c == '>':
			depth--
		case c == ',' && depth == 0:
			arguments, start = append(arguments, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(arguments, strings.TrimSpace(text[start:]))
}
