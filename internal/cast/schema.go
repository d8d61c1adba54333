package cast

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// CheckSchema says why no value can be cast to one of the declared types, or returns nil.
func CheckSchema(declared rows.Schema) error {
	for _, field := range declared.Fields() {
		if err := Check(entry.NullType, field.Type); err != nil {
			return fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return nil
}

// CommonOf returns the one type that holds the values of c, whose parts may differ in type.
func CommonOf(c *rows.Column) (t entry.Type, ok bool) {
	if t, ok = c.Type, true; t.Kind == entry.KindAny {
		t = entry.NullType
	}
	t.Fields = slices.Clone(t.Fields)
	for k := 0; ok && k < len(c.Children); k++ {
		var part entry.Type
		if part, ok = CommonOf(&c.Children[k]); c.Type.Kind != entry.KindAny {
			t.Fields[k].Type = part
		} else if ok {
			t, ok = Common(t, part)
		}
	}
	return t, ok
}
