package summary

import (
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/rowmill/rowmill/entry"
)

// MarshalJSON implements [json.Marshaler].
func (d Description) MarshalJSON() ([]byte, error) {
	type plain Description
	return marshal(plain(d))
}

// MarshalJSON implements [json.Marshaler]. It leaves out what was not found out.
func (c Columns) MarshalJSON() ([]byte, error) {
	type column struct {
		Name    string      `json:"name"`
		Type    entry.Type  `json:"type"`
		Count   *int64      `json:"count,omitzero"`
		Nulls   *int64      `json:"nulls,omitzero"`
		Missing *int64      `json:"missing,omitzero"`
		Kinds   []KindCount `json:"kinds,omitzero"`
	}
	var out struct {
		Rows    *int64   `json:"rows,omitzero"`
		Columns []column `json:"columns"`
	}
	for _, own := range c.Columns {
		next := column{Name: own.Name, Type: own.Type}
		if c.Counted {
			next.Count, next.Nulls, next.Missing, next.Kinds = &own.Count, &own.Nulls, &own.Missing, own.Kinds
		}
		out.Columns = append(out.Columns, next)
	}
	if c.Counted {
		out.Rows = &c.Rows
	}
	return marshal(out)
}

// MarshalJSON implements [json.Marshaler].
func (c Column) MarshalJSON() ([]byte, error) {
	type plain Column
	return marshal(plain(c))
}

func marshal[T any](v T) ([]byte, error) {
	return jsonv2.Marshal(v, jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
		jsonv2.MarshalFunc(func(t entry.Type) ([]byte, error) { return json.Marshal(t.String()) }),
		jsonv2.MarshalFunc(func(k entry.Kind) ([]byte, error) { return json.Marshal(k.String()) }),
		jsonv2.MarshalFunc(func(v entry.Value) ([]byte, error) {
			if text := []byte(v.String()); !v.Kind().IsJSONString() && json.Valid(text) {
				return text, nil
			}
			return json.Marshal(v.String())
		}),
	)))
}
