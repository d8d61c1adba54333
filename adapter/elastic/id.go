package elastic

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// An ID says how a document gets its id.
//
// The zero value generates one from the run and the place in the source that the row came from.
// A retry or a restart then replaces the document, while a new run adds another.
type ID struct {
	fromEntry bool
	entry     string
}

// EntryID takes the id from the named entry, written as text. The entry stays in the document,
// unless it is "_id", which no document may hold. A row fails if its id is null or empty.
func EntryID(name string) ID { return ID{fromEntry: true, entry: name} }

func (id ID) check(schema rows.Schema) error {
	if !id.fromEntry {
		return nil
	}
	if _, err := schema.Type(id.entry); err != nil {
		return fmt.Errorf("EntryID: %w", err)
	}
	return nil
}

// maxIDBytes is the servers' limit. One longer id would fail its whole request.
const maxIDBytes = 512

// of returns the id of each row, and fails the rows that have none.
func (id ID) of(chunk rows.Rows, fail rows.Fail) []string {
	column := chunk.ColumnOrNull(id.entry)
	texts := format.Text(nil, &column)
	ids := make([]string, chunk.Len())
	for i := range ids {
		if !texts.IsNull(i) {
			ids[i] = texts.Text(i)
		}
		var err error
		switch n := len(ids[i]); {
		case n == 0:
			err = errors.New("the document's id is missing, null or empty")
		case n > maxIDBytes:
			err = fmt.Errorf("the document's id has %d bytes, and the most is %d", n, maxIDBytes)
		}
		if err != nil && !fail(i, &rows.ValueError{Column: id.entry, Text: ids[i], Err: err}) {
			break
		}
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

var positionFormat = stored.Format[generatorState]{Name: "bulk index position", Version: 1}

func newGenerator(run string, partition int, from loader.Position) (g *generator, err error) {
	g = &generator{run: run, unplaced: digest(fmt.Appendf(nil, "%s\x00%d", run, partition))}
	if from != nil {
		g.state, err = positionFormat.Decode(from)
	}
	return g, err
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

func (g *generator) position() loader.Position { return positionFormat.Encode(g.state) }

func digest(key []byte) string {
	sum := xxh3.Hash128(key).Bytes()
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
