package elastic

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// A mapping is the fields of the indices that a name stands for.
type mapping struct {
	indices []string
	// fields has, for each dotted path, a property from each index that maps it.
	fields   map[string][]property
	topLevel []string
	// foreign lists the fields whose values, to a query, are not just those of their key in _source.
	foreign map[string]bool
}

// A property is the mapping of one field in one index.
type property struct {
	Type        string              `json:"type"`
	Format      string              `json:"format"`
	Normalizer  string              `json:"normalizer"`
	IgnoreAbove *int                `json:"ignore_above"`
	Index       *bool               `json:"index"`
	Script      json.RawMessage     `json:"script"`
	NullValue   json.RawMessage     `json:"null_value"`
	CopyTo      []string            `json:"copy_to"`
	Properties  map[string]property `json:"properties"`
	Fields      map[string]property `json:"fields"`
}

// hasPlainDates reports whether a date field holds only ISO 8601 text and milliseconds since 1970.
func (p property) hasPlainDates() bool {
	return slices.Contains([]string{
		"", "strict_date_optional_time", "strict_date_optional_time_nanos",
		"strict_date_optional_time||epoch_millis", "strict_date_optional_time_nanos||epoch_millis",
	}, p.Format)
}

func (a api) mapping(ctx context.Context, index string) (*mapping, error) {
	var reply map[string]struct {
		Mappings struct {
			Properties map[string]property
			Runtime    object
			Derived    object // OpenSearch's runtime fields
		}
	}
	if err := a.call(ctx, request{method: http.MethodGet, path: "/" + index + "/_mapping"}, &reply); err != nil {
		return nil, fmt.Errorf("read the mapping: %w", err)
	}
	m := &mapping{indices: slices.Sorted(maps.Keys(reply)), fields: map[string][]property{}, foreign: map[string]bool{}}
	for _, name := range m.indices {
		own := reply[name].Mappings
		m.add("", own.Properties)
		m.topLevel = slices.AppendSeq(m.topLevel, maps.Keys(own.Properties))
		for _, computed := range []object{own.Runtime, own.Derived} {
			for field := range computed {
				m.foreign[field] = true
			}
		}
	}
	slices.Sort(m.topLevel)
	m.topLevel = slices.Compact(m.topLevel)
	return m, nil
}

func (m *mapping) add(prefix string, properties map[string]property) {
	for name, p := range properties {
		m.fields[prefix+name] = append(m.fields[prefix+name], p)
		for _, target := range p.CopyTo {
			m.foreign[target] = true
		}
		if p.Type != "nested" { // its fields belong to hidden documents
			m.add(prefix+name+".", p.Properties)
		}
		m.add(prefix+name+".", p.Fields)
	}
}

// fieldTypes returns the types that a field has in the indices. It needs no right but to read them.
func (a api) fieldTypes(ctx context.Context, index, field string) ([]string, error) {
	var caps struct{ Fields map[string]object }
	if err := a.call(ctx, request{method: http.MethodPost, path: "/" + index + "/_field_caps", query: "fields=" + url.QueryEscape(field)}, &caps); err != nil {
		return nil, fmt.Errorf("look up the type of %q: %w", field, err)
	}
	return slices.Sorted(maps.Keys(caps.Fields[field])), nil
}
