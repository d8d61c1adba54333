package entry

import "strings"

// Clone returns the value in memory of its own.
func (v Value) Clone() Value {
	switch kind := v.Kind(); {
	case kind.IsBinary():
		return Binary(kind, strings.Clone(v.Text()))
	case kind.IsNested():
		items := make([]Value, len(v.Items()))
		for i, item := range v.Items() {
			items[i] = item.Clone()
		}
		return Nested(kind, v.Names(), items)
	}
	return v
}
