package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A definition says how a missing index is made: from a base, with the user's own parts on top.
type definition struct {
	base func(context.Context, *bulkTarget) (indexBody, error) // or nil
	own  string
}

func (d definition) isSet() bool { return d.base != nil || d.own != "" }

// An indexBody is the request that creates an index. Its settings are flat, as in "index.number_of_shards".
type indexBody struct {
	Settings object `json:"settings,omitempty"`
	Mappings object `json:"mappings,omitempty"`
	Aliases  object `json:"aliases,omitempty"`
}

// Define creates the index, if it is missing, with the "settings", "mappings" and "aliases" in
// json. Each of its settings and top-level fields replaces that of [Loader.DefineLike] or
// [Loader.DefineFromSchema].
func (b Loader) Define(json string) Loader {
	b.definition.own = json
	return b
}

// DefineFromSchema creates the index, if it is missing, with a field for each column that has a type.
func (b Loader) DefineFromSchema() Loader {
	b.definition.base = func(_ context.Context, t *bulkTarget) (indexBody, error) {
		fields := t.setup.Schema.Keep(t.inDocument).Fields()
		return indexBody{Mappings: object{"properties": properties(fields)}}, nil
	}
	return b
}

// DefineLike creates the index, if it is missing, with the mapping and the settings of another,
// which may be in another cluster. Settings that tie an index to its nodes or its past are left out.
func (b Loader) DefineLike(client Transport, index string) Loader {
	b.definition.base = func(ctx context.Context, t *bulkTarget) (indexBody, error) {
		from := t.api
		from.transport = beneathProductCheck(client)
		if err := errors.Join(from.check(), checkIndex(index, true)); err != nil {
			return indexBody{}, err
		}
		return from.definitionOf(ctx, index)
	}
	return b
}

// Mapping returns the "mappings" that [Loader.DefineFromSchema] would use, as JSON.
func Mapping(schema rows.Schema) string {
	return string(encode(object{"properties": properties(schema.Fields())}))
}

var fieldTypes = map[entry.Kind]string{
	entry.KindBool: "boolean",
	entry.KindInt8: "byte", entry.KindInt16: "short", entry.KindInt32: "integer", entry.KindInt64: "long",
	entry.KindUint8: "short", entry.KindUint16: "integer", entry.KindUint32: "long", entry.KindUint64: "unsigned_long",
	entry.KindFloat32: "float", entry.KindFloat64: "double", entry.KindDecimal: "double",
	entry.KindDate: "date", entry.KindTimestamp: "date", entry.KindDateTime: "date",
	entry.KindTime: "keyword", entry.KindDuration: "keyword", entry.KindUUID: "keyword", entry.KindBytes: "binary",
}

func properties(fields []entry.Field) json.RawMessage {
	all := object{}
	for _, field := range fields {
		if mapped := fieldMapping(field.Type); mapped != nil {
			all[field.Name] = mapped
		}
	}
	return encode(all)
}

// fieldMapping returns nil where the server should go by the values.
func fieldMapping(t entry.Type) json.RawMessage {
	switch {
	case t.Kind == entry.KindString:
		return []byte(`{"type":"text","fields":{"keyword":{"type":"keyword","ignore_above":256}}}`)
	case t.Kind == entry.KindList:
		return fieldMapping(t.Fields[0].Type)
	case t.Kind == entry.KindStruct:
		return encode(object{"properties": properties(t.Fields)})
	case t.Kind == entry.KindJSON, t.Kind == entry.KindMap: // any key may hold any type
		return []byte(`{"type":"object","enabled":false}`)
	case t.Kind.IsTimestamp() && t.Scale == entry.Nanos:
		return []byte(`{"type":"date_nanos"}`)
	case fieldTypes[t.Kind] == "":
		return nil
	}
	return encode(map[string]string{"type": fieldTypes[t.Kind]})
}

func (t *bulkTarget) define(ctx context.Context, def definition) (body indexBody, err error) {
	switch {
	case def.base != nil:
		body, err = def.base(ctx, t)
	case t.rebuild:
		if body, err = t.api.definitionOf(ctx, t.index); statusOf(err) == http.StatusNotFound {
			err = nil
		}
	}
	if err != nil {
		return body, err
	}
	own, err := parseDefinition(def.own)
	if err != nil {
		return body, err
	}
	fields := overlay(members(body.Mappings["properties"]), members(own.Mappings["properties"]))
	body = indexBody{overlay(body.Settings, own.Settings), overlay(body.Mappings, own.Mappings), own.Aliases}
	if len(fields) > 0 {
		body.Mappings["properties"] = encode(fields)
	}
	return body, nil
}

func overlay(base, top object) object {
	both := object{}
	maps.Copy(both, base)
	maps.Copy(both, top)
	return both
}

// members returns those of a JSON object, or nil for any other value.
func members(value json.RawMessage) (all object) {
	if json.Unmarshal(value, &all) != nil {
		return nil
	}
	return all
}

func parseDefinition(text string) (body indexBody, err error) {
	if text == "" {
		return body, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil && !json.Valid([]byte(text)) {
		err = errors.New("more follows it")
	}
	if err != nil {
		return body, fmt.Errorf("the definition must be a JSON object of settings, mappings and aliases: %w", err)
	}
	nested := body.Settings
	body.Settings = object{}
	flatten(body.Settings, "", nested)
	return body, nil
}

func flatten(flat object, prefix string, settings object) {
	for name, value := range settings {
		if inner := members(value); inner != nil {
			flatten(flat, prefix+name+".", inner)
		} else {
			flat["index."+strings.TrimPrefix(prefix+name, "index.")] = value
		}
	}
}

// ownSettings are the prefixes of the settings that a server gives an index, or that hold only for that one.
var ownSettings = []string{
	"uuid", "version.", "creation_date", "provided_name", "history.uuid", "verified_", "resize.", "shrink.",
	"blocks.", "routing.allocation.", "remote_store.", "replication.type", "store.snapshot.", "frozen", "downsample.",
	"lifecycle.", "plugins.index_state_management.", "opendistro.index_state_management.",
}

// definitions returns those of the indices that a name stands for, fit to make others by.
func (a api) definitions(ctx context.Context, name string) (all map[string]indexBody, _ error) {
	if err := a.call(ctx, request{method: http.MethodGet, path: "/" + name, query: "flat_settings=true"}, &all); err != nil {
		return nil, fmt.Errorf("read the definition of %q: %w", name, err)
	}
	for _, body := range all {
		maps.DeleteFunc(body.Settings, func(setting string, _ json.RawMessage) bool {
			return slices.ContainsFunc(ownSettings, func(prefix string) bool { return strings.HasPrefix(setting, "index."+prefix) })
		})
	}
	return all, nil
}

func (a api) definitionOf(ctx context.Context, name string) (indexBody, error) {
	all, err := a.definitions(ctx, name)
	if err != nil {
		return indexBody{}, err
	}
	if len(all) != 1 {
		return indexBody{}, fmt.Errorf("%q stands for %d indices, so it has no one definition", name, len(all))
	}
	return slices.Collect(maps.Values(all))[0], nil
}
