package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// columnTypes gives the type that holds what _source has for a field, which may be more exact
// than what the server indexes. Any other field is JSON.
var columnTypes = map[string]entry.Type{
	"boolean": entry.BoolType,
	"byte":    entry.Int8Type, "short": entry.Int16Type, "integer": entry.Int32Type, "long": entry.Int64Type, "unsigned_long": entry.Uint64Type,
	"half_float": entry.Float64Type, "float": entry.Float64Type, "double": entry.Float64Type, "scaled_float": entry.Float64Type,
	"keyword": entry.StringType, "constant_keyword": entry.StringType, "wildcard": entry.StringType, "ip": entry.StringType,
	"text": entry.StringType, "match_only_text": entry.StringType, "search_as_you_type": entry.StringType,
	"version": entry.StringType, "binary": entry.StringType,
	"date": entry.TimestampType(entry.Micros, "UTC"), "date_nanos": entry.TimestampType(entry.Nanos, "UTC"),
}

// columnType returns the type of a field, unless the indices disagree or its values must speak for themselves.
func (m *mapping) columnType(field string) (common entry.Type, ok bool) {
	for i, p := range m.fields[field] {
		own, known := columnTypes[p.Type]
		switch {
		case p.Type == "alias", own.Kind.IsTimestamp() && !p.hasPlainDates():
			return common, false
		case !known:
			own = entry.JSONType
		}
		if i == 0 || common.Equal(own) {
			common, ok = own, true
		} else if common, ok = cast.Common(common, own); !ok {
			break
		}
	}
	return common, ok
}

// columns returns the schema. It is open, since a document may hold keys that are not mapped.
func (s *source) columns(ctx context.Context) (rows.Schema, error) {
	schema := rows.OpenSchema()
	if s.typed {
		m, err := s.mapped(ctx)
		if err != nil {
			return schema, err
		}
		names := m.topLevel
		if s.fields != nil {
			names = slices.DeleteFunc(slices.Sorted(maps.Keys(m.fields)), func(name string) bool {
				return m.fields[name][0].Type == "" || !slices.ContainsFunc(s.fields, func(pattern string) bool {
					matched, _ := path.Match(pattern, name)
					return matched
				})
			})
		}
		for _, name := range names {
			if t, ok := m.columnType(name); ok {
				schema = schema.With(name, t)
			}
		}
	}
	for _, field := range s.overrides {
		if err := cast.Check(entry.NullType, field.Type); err != nil {
			return schema, fmt.Errorf("column %q: %w", field.Name, err)
		}
		schema = schema.With(field.Name, field.Type)
	}
	for _, name := range s.metadata {
		schema = schema.With(name, metadata[name].typ)
	}
	return schema, nil
}

// conform gives columns their declared types. If inArrays is set, each value comes in an array.
func conform(d extractor.Decoded, declared rows.Schema, inArrays bool) extractor.Decoded {
	for i, chunk := range d.Chunks {
		seen := map[int]bool{}
		shapes, failed := chunk.Shapes(), rows.NewFailures(chunk, func(row int, err error) bool {
			if !seen[row] {
				d.Failures = append(d.Failures, extractor.Failure{Record: chunk.Record(row), Err: rows.Locate(err, chunk.Place(row))})
			}
			seen[row] = true
			return true
		})
		for _, field := range declared.Fields() {
			kind := field.Type.Kind
			if chunk.Schema().Index(field.Name) < 0 || kind.IsNested() || kind == entry.KindJSON || kind == entry.KindAny {
				continue
			}
			column := chunk.ColumnOrNull(field.Name)
			if inArrays {
				column = onlyItems(chunk.Arena(), column)
			}
			chunk = chunk.With(field.Name, scalars(chunk.Arena(), column, field, failed.Fail))
		}
		d.Chunks[i] = failed.Without(chunk.WithShapes(shapes))
	}
	return d.Cast(declared)
}

// onlyItems takes the values out of arrays that have one.
func onlyItems(a *rows.Arena, column rows.Column) rows.Column {
	if column.Type.Kind != entry.KindJSON {
		return column
	}
	values := make([]entry.Value, column.Len)
	for i := range values {
		if values[i] = column.Value(i); !values[i].IsNull() {
			if items := slices.Collect(rawjson.Items(values[i].Text())); len(items) == 1 {
				values[i] = entry.Binary(entry.KindJSON, items[0])
			}
		}
	}
	column = rows.ColumnOf(a, values)
	return jsonread.Values(a, &column)
}

// scalars reads whole numbers as the server does where a time is wanted, and fails the values
// that a cast would take and alter.
func scalars(a *rows.Arena, column rows.Column, field entry.Field, fail rows.Fail) rows.Column {
	to := field.Type.Kind
	if from := column.Type.Kind; from == entry.KindString || from == to || from.IsNumber() && to.IsNumber() {
		return column
	}
	values := make([]entry.Value, column.Len)
	for i := range values {
		var err error
		switch v := column.Value(i); {
		case v.Kind() == entry.KindJSON && rawjson.IsArray(v.Text()):
			err = errors.New("the field holds an array; give Typed a list type for it")
		case to == entry.KindString && !slices.Contains([]entry.Kind{entry.KindNull, entry.KindString, entry.KindInt64, entry.KindBool}, v.Kind()):
			err = errors.New("the value is not text; give Typed another type for the field")
		case to.IsTimestamp() && v.Kind() == entry.KindInt64 && 1000 <= max(v.Int(), -v.Int()) && max(v.Int(), -v.Int()) <= 9999:
			err = errors.New("the number may be a year or milliseconds")
		case to.IsTimestamp() && v.Kind() == entry.KindInt64:
			values[i] = entry.Timestamp("", time.UnixMilli(v.Int()).UTC()).Value
		default:
			values[i] = v
		}
		if err != nil {
			fail(i, &rows.ValueError{Column: field.Name, Text: column.Value(i).String(), Err: err})
		}
	}
	return rows.ColumnOf(a, values)
}
