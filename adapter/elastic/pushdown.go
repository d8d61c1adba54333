package elastic

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// pushDown lets the server leave out the keys and the documents that the flow does not need.
func (p *pager) pushDown(ctx context.Context) error {
	s := p.source
	if s.yields != documents || !s.query.plain {
		return nil
	}
	names, narrow := p.scan.Columns.Without(s.metadata...).Names()
	if s.needsNoDocument(p.scan.Columns) {
		p.body["_source"], narrow = encode(false), false
	}
	if !narrow && p.scan.Where == nil {
		return nil
	}
	m, err := s.mapped(ctx)
	if statusOf(err)/100 == 4 { // the user may only read, or the index is in a remote cluster
		return nil
	} else if err != nil {
		return err
	}
	// Filtering costs the server more than sending does, unless it leaves out most of a document.
	if narrow && 4*len(names) <= len(m.topLevel) && !slices.ContainsFunc(names, m.mayBeRewritten) {
		p.includes = names
	}
	p.at.Filter = m.filter(p.scan.Where, s.Schema())
	return nil
}

func (s *source) needsNoDocument(want rows.ColumnSet) bool {
	names, finite := want.Without(s.metadata...).Names()
	return finite && len(names) == 0
}

// isSimple reports whether a column's name can stand for nothing but the key of that name.
func isSimple(name string) bool { return !strings.ContainsAny(name, ".*") }

// mayBeRewritten reports whether a _source filter is likely to change a field's values.
func (m *mapping) mayBeRewritten(name string) bool {
	t, ok := m.columnType(name)
	return !ok || !isSimple(name) || t.Kind.IsFloat() || t.Kind == entry.KindJSON
}

// survivedFiltering reports whether the documents hold only values that a _source filter leaves as
// they are. It rounds fractions, and reorders the keys of objects.
func (p *page) survivedFiltering() bool {
	intact := true
	for _, hit := range p.hits {
		r := newReader(hit.source)
		err := r.members(func([]byte) error {
			value, err := r.raw()
			intact = intact && err == nil && (strings.ContainsRune(`"tfn`, rune(value[0])) || !strings.ContainsAny(string(value), "{[.eE"))
			return err
		})
		if err != nil || !intact {
			return false
		}
	}
	return true
}

// filter returns a query that keeps every document whose _source may meet the conditions, or nil.
// The index may lack a value that _source has, so a document goes only if what is indexed rules it out.
func (m *mapping) filter(conditions []rows.Condition, schema rows.Schema) json.RawMessage {
	var all []json.RawMessage
	for _, c := range conditions {
		if !isSimple(c.Column) || c.Test == rows.NotNull || len(c.Values) > maxTerms {
			continue
		}
		declared, _ := schema.Type(c.Column)
		for _, field := range []string{c.Column, c.Column + ".keyword"} {
			if query := m.match(field, c, declared); query != nil {
				all = append(all, anyOf(query, not(exists(field))))
				break
			}
		}
	}
	if all == nil {
		return nil
	}
	// The snapshot may hold indices that the name no longer stands for, with other mappings.
	return anyOf(clause("bool", "filter", encode(all)), not(clause("terms", "_index", encode(m.indices))))
}

// maxTerms keeps a query well below the servers' limits.
const maxTerms = 1000

// match returns the query for a condition on one field, if all indices agree on it.
func (m *mapping) match(field string, c rows.Condition, declared entry.Type) (query json.RawMessage) {
	if m.foreign[field] || m.foreign[c.Column] || slices.ContainsFunc(m.fields[c.Column], func(p property) bool { return p.Properties != nil || p.Type == "alias" }) {
		return nil
	}
	for i, p := range m.fields[field] {
		own := p.match(field, c, declared)
		if own == nil || i > 0 && string(own) != string(query) {
			return nil
		}
		query = own
	}
	return query
}

func (p property) match(field string, c rows.Condition, declared entry.Type) json.RawMessage {
	if p.Index != nil && !*p.Index || p.Script != nil {
		return nil
	}
	if c.Test == rows.IsNull {
		if _, scalar := columnTypes[p.Type]; !scalar || p.NullValue != nil || p.Type == "constant_keyword" {
			return nil
		}
		return not(exists(field))
	}
	var spans []span
	for _, v := range c.Values {
		s, ok := p.indexed(v, declared)
		if !ok {
			return nil
		}
		spans = append(spans, s)
	}
	within := func(limits object) json.RawMessage {
		if declared.Kind.IsTimestamp() {
			limits["format"] = encode("epoch_millis")
		}
		return clause("range", field, encode(limits))
	}
	switch {
	case c.Test == rows.OneOf && !slices.ContainsFunc(spans, span.isWide):
		var terms []json.RawMessage
		for _, s := range spans {
			terms = append(terms, s.low)
		}
		return clause("terms", field, encode(terms))
	case len(spans) > 1, p.Type == "boolean", p.IgnoreAbove != nil:
		return nil
	case c.Test == rows.OneOf:
		return within(object{"gte": spans[0].low, "lte": spans[0].high})
	case c.Test == rows.Below, c.Test == rows.AtMost:
		return within(object{"lte": spans[0].high})
	}
	return within(object{"gte": spans[0].low})
}

// A span holds whatever the server may index for a value of _source. The order of values is kept.
type span struct{ low, high json.RawMessage }

func (s span) isWide() bool { return string(s.low) != string(s.high) }

func between[T any](low, high T) span { return span{encode(low), encode(high)} }

var integerLimits = map[string]int64{"byte": math.MaxInt8, "short": math.MaxInt16, "integer": math.MaxInt32, "long": math.MaxInt64}

// indexed returns what the field indexes for v, if that is known and the server can query for it.
func (p property) indexed(v entry.Value, declared entry.Type) (span, bool) {
	kind, most := v.Kind(), integerLimits[p.Type]
	switch {
	case p.Type == "keyword" && kind == entry.KindString:
		return between(v.Text(), v.Text()), p.Normalizer == "" && (p.IgnoreAbove == nil || len(v.Text()) <= *p.IgnoreAbove)
	case p.Type == "boolean" && kind == entry.KindBool:
		return between(v.Bool(), v.Bool()), true
	case most > 0 && kind.IsSigned(): // a fraction is cut off, which takes it past no whole number
		return between(v.Int(), v.Int()), -most <= v.Int() && v.Int() <= most
	case (p.Type == "date" || p.Type == "date_nanos") && kind == entry.KindTimestamp:
		at := v.Time()
		// The server takes a time without an offset to be in UTC.
		plain := p.hasPlainDates() && declared.Kind == entry.KindTimestamp && declared.Location() == time.UTC
		return between(at.UnixMilli()-1, at.UnixMilli()+1), plain && at.Year() > 1970 && at.Year() < 2262
	case kind == entry.KindFloat64:
		return p.indexedNumber(v.Float())
	case kind.IsSigned():
		return p.indexedNumber(float64(v.Int()))
	}
	return span{}, false
}

func (p property) indexedNumber(f float64) (span, bool) {
	if !(math.Abs(f) < 1e15) {
		return span{}, false
	}
	if most := integerLimits[p.Type]; most > 0 {
		return between(int64(math.Floor(f)), int64(math.Ceil(f))), math.Abs(f) < float64(most)
	}
	slack := math.Abs(f)*1e-6 + 1e-30 // more than a float rounds away
	return between(f-slack, f+slack), p.Type == "float" || p.Type == "double"
}

// filtered returns a search's body with one more filter, which may be nil, on its query.
func filtered(body object, filter json.RawMessage) object {
	if filter == nil {
		return body
	}
	both := object{"must": clause("match_all", "boost", encode(1)), "filter": filter}
	if query, ok := body["query"]; ok {
		both["must"] = query
	}
	body = maps.Clone(body)
	body["query"] = encode(object{"bool": encode(both)})
	return body
}

func clause(kind, name string, value json.RawMessage) json.RawMessage {
	return encode(map[string]object{kind: {name: value}})
}

func exists(field string) json.RawMessage { return clause("exists", "field", encode(field)) }

func not(query json.RawMessage) json.RawMessage { return clause("bool", "must_not", query) }

func anyOf(queries ...json.RawMessage) json.RawMessage {
	return clause("bool", "should", encode(queries))
}
