package entry

import (
	"fmt"
	"strings"
)

var unitNames = map[uint8]string{Seconds: "s", Millis: "ms", Micros: "us", Nanos: "ns"}

func (t Type) String() string {
	switch {
	case t.Kind == KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == KindTimestamp:
		return fmt.Sprintf("timestamp(%s,%s)", unitNames[t.Scale], t.Zone)
	case t.Kind == KindDateTime:
		return fmt.Sprintf("datetime(%s)", unitNames[t.Scale])
	case !t.Kind.IsNested():
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if parts[i] = f.Type.String(); t.Kind == KindStruct {
			parts[i] = f.String()
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
}

// ParseType reads what [Type.String] writes, such as "decimal(9,2)" or "list<string>".
func ParseType(text string) (Type, error) {
	t, ok := parseType(text)
	// Whatever was misread prints as something else.
	if !ok || strings.ReplaceAll(t.String(), " ", "") != strings.ReplaceAll(text, " ", "") {
		return Type{}, fmt.Errorf("there is no type %q", text)
	}
	return t, nil
}

func parseType(text string) (t Type, ok bool) {
	name, arguments := strings.TrimSpace(text), []string(nil)
	if i := strings.IndexAny(name, "(<"); i >= 0 && i < len(name)-1 {
		name, arguments = name[:i], splitArguments(name[i+1:len(name)-1])
	}
	for t.Kind.String() != name && t.Kind < KindAny {
		t.Kind++
	}
	switch {
	case t.Kind == KindDecimal:
		_, err := fmt.Sscan(strings.Join(arguments, " "), &t.Precision, &t.Scale)
		return t, err == nil && 0 < t.Precision && t.Precision <= MaxPrecision && t.Scale <= t.Precision
	case t.Kind.IsTimestamp() && len(arguments) > 0:
		for t.Scale < Nanos && unitNames[t.Scale] != arguments[0] {
			t.Scale += 3
		}
		t.Zone = strings.Join(arguments[1:], "")
		return t, t.Kind == KindTimestamp || t.Zone == ""
	case !t.Kind.IsNested():
		return t, true
	}
	for _, argument := range arguments {
		var f Field
		if t.Kind == KindStruct {
			f.Name, argument, _ = strings.Cut(argument, ": ")
		}
		if f.Type, ok = parseType(argument); !ok {
			return t, false
		}
		t.Fields = append(t.Fields, f)
	}
	switch {
	case t.Kind == KindList && len(t.Fields) == 1:
		return ListType(t.Fields[0].Type), true
	case t.Kind == KindMap && len(t.Fields) == 2:
		return MapType(t.Fields[0].Type, t.Fields[1].Type), true
	}
	return t, t.Kind == KindStruct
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
	if text == "" {
		return nil
	}
	return append(arguments, strings.TrimSpace(text[start:]))
}
