package elastic

import (
	"errors"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// An action is what a write does to its document.
type action string

const (
	indexing  action = "index"
	creating  action = "create"
	updating  action = "update"
	upserting action = "upsert"
	deleting  action = "delete"
)

func (a action) updates() bool { return a == updating || a == upserting }

// A write is what one row asks of the server. It lasts until the row's commit.
type write struct {
	action             action
	id, index, routing string
	version            int64
	document           []byte
}

// addressEntries returns the entries that say where and how a row is written.
func (b Loader) addressEntries() []string {
	names := slices.DeleteFunc([]string{b.indexFrom, b.routing, b.version, b.deleteIf}, func(name string) bool { return name == "" })
	return append(names, b.id.entries...)
}

// inDocument reports whether an entry is stored. No document may hold a key that names metadata.
func (b Loader) inDocument(name string) bool {
	_, reserved := metadata[name]
	return !reserved || !slices.Contains(b.addressEntries(), name)
}

// encode returns the write of each row. A generated id is only the name of its record yet, and a computed one is empty.
func (t *bulkTarget) encode(chunk rows.Rows, ids *generator, scratch *rows.Arena, fail rows.Fail) []write {
	writes := make([]write, chunk.Len())
	for i := range writes {
		writes[i].action = t.action
	}
	t.encodeIDs(writes, chunk, ids, scratch, fail)
	t.encodeAddresses(writes, chunk, fail)
	if t.setup.Schema.IsOpen() {
		failAbsent(chunk, t.addressEntries(), fail)
	}
	switch {
	case t.action == deleting:
	case t.copies != nil:
		for i := range writes {
			writes[i].document = chunk.Origin().(*page).hits[chunk.Record(i)].oneLine()
		}
	default:
		documents := format.Documents(scratch, chunk.Keep(t.inDocument), fail)
		for i := range writes {
			writes[i].document = documents.Bytes(i)
		}
		restoreUntouched(writes, chunk, scratch)
	}
	for i := 0; t.action.updates() && i < len(writes); i++ {
		if number := roundedNumber(writes[i].document); number != "" && writes[i].action != deleting {
			fail(i, &rows.ValueError{Text: number, Err: errRoundedByUpdate})
		}
	}
	return writes
}

func (t *bulkTarget) encodeIDs(writes []write, chunk rows.Rows, generator *generator, scratch *rows.Arena, fail rows.Fail) {
	var ids []string
	switch t.id.kind {
	case generated:
		ids = generator.records(chunk)
	case hashed:
		ids = t.id.hashes(chunk, scratch, fail)
	case fromEntry:
		ids = texts(chunk, t.id.entries[0])
		for i, id := range ids {
			if err := t.id.checkValue(id); err != nil {
				fail(i, err)
			}
		}
	}
	for i, id := range ids {
		writes[i].id = id
	}
}

func (t *bulkTarget) encodeAddresses(writes []write, chunk rows.Rows, fail rows.Fail) {
	if t.routing != "" {
		for i, routing := range texts(chunk, t.routing) {
			writes[i].routing = routing
		}
	}
	if t.indexFrom != "" {
		names := chunk.ColumnOrNull(t.indexFrom)
		for i, name := range texts(chunk, t.indexFrom) {
			if err := checkIndex(name, false); err != nil && !names.IsNull(i) {
				fail(i, &rows.ValueError{Column: t.indexFrom, Text: name, Err: err})
			}
			writes[i].index = name
		}
	}
	if t.version != "" {
		versions := cast.Named(chunk, t.version, entry.Int64Type, fail)
		for i, version := range rows.Values[int64](&versions)[:len(writes)] {
			if writes[i].version = version; versions.IsNull(i) || version < 0 { // it would fail the whole request
				fail(i, &rows.ValueError{Column: t.version, Err: errors.New("the version is null or negative")})
			}
		}
	}
	if t.deleteIf != "" {
		marks := cast.Named(chunk, t.deleteIf, entry.BoolType, fail)
		for i := range writes {
			if !marks.IsNull(i) && marks.Value(i).Bool() {
				writes[i].action = deleting
			}
		}
	}
}

// texts returns a column's values as text on the heap, with nothing for null.
func texts(chunk rows.Rows, name string) []string {
	column := chunk.ColumnOrNull(name)
	column = format.Text(nil, &column)
	all := make([]string, chunk.Len())
	for i := range all {
		if !column.IsNull(i) {
			all[i] = column.Text(i)
		}
	}
	return all
}

// failAbsent fails the rows that lack one of the keys. Were it read as null, a misspelt name would go unseen.
func failAbsent(chunk rows.Rows, names []string, fail rows.Fail) {
	shapes := chunk.Shapes()
	for _, name := range names {
		column := int32(chunk.Schema().Index(name))
		if column >= 0 && chunk.Uniform() {
			continue
		}
		for i := range chunk.Len() {
			if column < 0 || !slices.Contains(shapes.Lists[shapes.At(i)], column) {
				fail(i, &rows.ValueError{Column: name, Err: errors.New("the row lacks this key")})
			}
		}
	}
}

// appendTo appends the write's lines of a bulk request. It also returns where the second starts.
func (w *write) appendTo(body []byte, t *bulkTarget) (_ []byte, second int) {
	verb := w.action
	if verb == upserting {
		verb = updating
	}
	body = appendQuoted(append(append(append(body, `{"`...), verb...), `":{"_id":`...), w.id)
	if w.index != "" {
		body = appendQuoted(append(body, `,"_index":`...), w.index)
	}
	if w.routing != "" {
		body = appendQuoted(append(body, `,"routing":`...), w.routing)
	}
	if t.version != "" {
		body = strconv.AppendInt(append(body, `,"version_type":"external_gte","version":`...), w.version, 10)
	}
	body = append(body, "}}\n"...)
	if second = len(body); w.action == deleting {
		return body, second
	}
	return append(append(append(body, t.before...), w.document...), t.after...), second
}

// frame returns what goes before and after a row to make the second line of its write.
func (b Loader) frame() (before, after string) {
	switch {
	case b.script != "" && b.action == upserting:
		return `{"scripted_upsert":true,"upsert":{},"script":{"source":` + string(encode(b.script)) + `,"params":`, "}}\n"
	case b.script != "":
		return `{"script":{"source":` + string(encode(b.script)) + `,"params":`, "}}\n"
	case b.action == upserting:
		return `{"doc_as_upsert":true,"doc":`, "}\n"
	case b.action == updating:
		return `{"doc":`, "}\n"
	}
	return "", "\n"
}
