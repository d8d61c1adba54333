package elastic

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// An ID says how a document gets its id.
//
// The zero value generates one from the run and the place in the source that the row came from.
// A retry or a restart then replaces the document, while a new run adds another.
type ID struct {
	kind    idKind
	entries []string
	compute func(rows.Row) (string, error)
}

type idKind int

const (
	generated idKind = iota
	fromEntry
	hashed
	computed
)

// EntryID takes the id from the named entry, written as text. A row fails if its id is null or empty.
func EntryID(name string) ID { return ID{kind: fromEntry, entries: []string{name}} }

// HashID makes the id from the named entries: the SHA-256 of their values as a JSON array without
// white space, in Base64 for URLs without padding. So ("a:b", "c") differs from ("a", "b:c"),
// 1 from "1", and null from "". A row fails if it lacks one of the entries.
func HashID(names ...string) ID { return ID{kind: hashed, entries: slices.Clone(names)} }

// FuncID asks a function for each row's id, in order and from one goroutine for each partition.
// It must give the same id when a restart asks again. Its error fails the row.
func FuncID(id func(rows.Row) (string, error)) ID { return ID{kind: computed, compute: id} }

func (id ID) check() error {
	if id.kind == hashed && len(id.entries) == 0 || id.kind == computed && id.compute == nil {
		return errors.New("HashID needs an entry, and FuncID a function")
	}
	return nil
}

// maxIDBytes is the servers' limit. One longer id would fail its whole request.
const maxIDBytes = 512

// checkValue returns an error unless the server takes text as an id.
func (id ID) checkValue(text string) error {
	var err error
	switch n := len(text); {
	case n == 0:
		err = errors.New("the document's id is missing, null or empty")
	case n > maxIDBytes:
		err = fmt.Errorf("the document's id has %d bytes, and the most is %d", n, maxIDBytes)
	case !utf8.ValidString(text):
		err = errors.New("the document's id is not UTF-8")
	default:
		return nil
	}
	failure := &rows.ValueError{Text: text, Err: err}
	if id.kind == fromEntry {
		failure.Column = id.entries[0]
	}
	return failure
}

// hashes returns the HashID of each row.
func (id ID) hashes(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) []string {
	literals := make([]rows.Column, len(id.entries))
	for k, name := range id.entries {
		column := chunk.ColumnOrNull(name)
		literals[k] = format.JSON(scratch, &column, fail)
	}
	ids := make([]string, chunk.Len())
	var array []byte
	for i := range ids {
		array = append(array[:0], '[')
		for k := range literals {
			array = append(append(array, literals[k].Bytes(i)...), ',')
		}
		array[len(array)-1] = ']'
		sum := sha256.Sum256(array)
		ids[i] = base64.RawURLEncoding.EncodeToString(sum[:])
	}
	return ids
}

// A generator makes the ids of one partition: a name for the record that a row came from, and
// the row's number among those of that record. Rows from nowhere count as one record.
type generator struct {
	run      string
	unplaced string // the name of that record
	state    generatorState
}

type generatorState struct {
	Record   string `json:"record"`   // the latest
	Rows     int64  `json:"rows"`     // that came from it
	Unplaced int64  `json:"unplaced"` // rows from nowhere
}

func newGenerator(run string, partition int, state generatorState) *generator {
	return &generator{run: run, unplaced: digest(fmt.Appendf(nil, "%s\x00%d", run, partition)), state: state}
}

// records names the record of each row. Calls may run at once.
func (g *generator) records(chunk rows.Rows) []string {
	names := make([]string, chunk.Len())
	var key []byte
	for i := range names {
		if i > 0 && chunk.Record(i) == chunk.Record(i-1) {
			names[i] = names[i-1]
		} else if place := chunk.Place(i); place.Key == "" && place.Line == 0 {
			names[i] = g.unplaced
		} else {
			key = fmt.Appendf(key[:0], "%s\x00%s\x00%d\x00%s", g.run, place.Source, place.Line, place.Key)
			names[i] = digest(key)
		}
	}
	return names
}

// next returns the id of the next row, which came from the named record.
func (g *generator) next(record string) string {
	count := &g.state.Rows
	if record == g.unplaced {
		count = &g.state.Unplaced
	} else if record != g.state.Record {
		g.state.Record, g.state.Rows = record, 0
	}
	if *count++; *count == 1 {
		return record
	}
	return record + "." + strconv.FormatInt(*count, 10)
}

func digest(key []byte) string {
	sum := xxh3.Hash128(key).Bytes()
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
