package flowtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

// readHeader reads a table's first line. A column that declares no type has the type any.
func readHeader(line string) ([]entry.Field, error) {
	var fields []entry.Field
	for _, text := range split(line) {
		field, err := readField(text)
		if err != nil {
			return nil, fmt.Errorf("the table's column %q has an unknown type; a name with a colon and a space needs quotes", text)
		}
		if slices.ContainsFunc(fields, func(f entry.Field) bool { return f.Name == field.Name }) {
			return nil, fmt.Errorf("the table has the column %q twice", field.Name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func readField(text string) (field entry.Field, err error) {
	quoted, _ := strconv.QuotedPrefix(text)
	name, typeName, typed := strings.Cut(text[len(quoted):], ": ")
	field = entry.Field{Name: unquote(quoted + strings.TrimSpace(name)), Type: entry.AnyType}
	if typed {
		field.Type, err = entry.ParseType(typeName)
	}
	return field, err
}
