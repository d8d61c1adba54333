package sqldb

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A stage is where a load's chunks wait. It holds no connection between calls.
type stage interface {
	// open returns what adds a chunk to a new part, and what ends the adding.
	open(ctx context.Context, p *part) (add func(context.Context, rows.Rows) error, end func() error, err error)
	// read returns what gives a part's chunks in turn, and then io.EOF.
	read(tx *sql.Tx, p part) (next func(context.Context) (rows.Rows, error))
	discard(ctx context.Context) error
}

// A part is what counts of one writer's chunks. No other writer adds to it, so one that was given
// up for dead can spoil nothing.
type part struct {
	Writer  string     `json:"writer,omitempty"`
	Chunks  int64      `json:"chunks,omitempty"`
	Pile    spill.Pile `json:"pile,omitzero"`
	Rows    int64      `json:"rows"`
	Columns []staged   `json:"columns,omitempty"`
	// Refused lists the rows, numbered from 0, that a trial found the table not to take.
	Refused []int64 `json:"refused,omitempty"`
}

// staged is a column that some rows have, and the types of its values.
type staged struct {
	Name  string       `json:"name"`
	Types []entry.Type `json:"types,omitempty"`
}

var partsFormat = stored.Format[[]part]{Name: "position of an SQL load", Version: 1}

// note adds a column, or further types of it.
func note(columns []staged, name string, types ...entry.Type) []staged {
	i := slices.IndexFunc(columns, func(c staged) bool { return c.Name == name })
	if i < 0 {
		i, columns = len(columns), append(columns, staged{Name: name})
	}
	for _, t := range types {
		if t.Kind.IsNested() {
			t = entry.JSONType
		}
		if t.Kind != entry.KindNull && t.Kind != entry.KindAny && !slices.ContainsFunc(columns[i].Types, t.Equal) {
			columns[i].Types = append(columns[i].Types, t)
		}
	}
	return columns
}

// united returns the columns of the whole load.
func (t *target) united(parts []part) (columns []staged) {
	for _, f := range t.setup.Schema.Fields() {
		columns = note(columns, f.Name, f.Type)
	}
	for _, p := range parts {
		for _, c := range p.Columns {
			columns = note(columns, c.Name, c.Types...)
		}
	}
	for _, key := range t.load.keys {
		columns = note(columns, key)
	}
	return columns
}

func (t *target) names(parts []part) (names []string) {
	for _, c := range t.united(parts) {
		names = append(names, c.Name)
	}
	return names
}

func (t *target) newStage() stage {
	if t.setup.Restartable {
		return tableStage{t.database, t.table.beside("rowmill_chunks"), t.setup.Run}
	}
	if t.setup.Memory > 0 {
		return localStage{temporarySpace(min(heldBytes, t.setup.Memory))}
	}
	return localStage{temporarySpace(heldBytes)}
}

// A localStage serves a run that ends with its process.
type localStage struct{ space *spill.Space }

func (s localStage) open(_ context.Context, p *part) (func(context.Context, rows.Rows) error, func() error, error) {
	w := s.space.NewWriter()
	return func(ctx context.Context, chunk rows.Rows) error { return w.Append(ctx, &p.Pile, chunk) }, w.Flush, nil
}

func (s localStage) read(_ *sql.Tx, p part) func(context.Context) (rows.Rows, error) {
	return s.space.Read(p.Pile).Next
}

func (s localStage) discard(ctx context.Context) error { return s.space.Close(ctx, false) }

// A tableStage keeps a job's chunks in the database, where any machine finds them again.
// Each is one row, with an Arrow frame.
type tableStage struct {
	database
	table tableName
	run   string
}

func (s tableStage) open(ctx context.Context, p *part) (func(context.Context, rows.Rows) error, func() error, error) {
	p.Writer = rand.Text()
	insert := "INSERT INTO " + s.spell(s.table) + " (run, writer, n, frame) VALUES (" + s.marks(0, 4) + ")"
	add := func(ctx context.Context, chunk rows.Rows) error {
		p.Chunks++
		return frame.With(chunk, func(data []byte) error { return s.exec(ctx, insert, s.run, p.Writer, p.Chunks, data) })
	}
	definition := "run VARCHAR(100) NOT NULL, writer VARCHAR(100) NOT NULL, n BIGINT NOT NULL, frame " + s.declare(entry.BytesType) + ", PRIMARY KEY (run, writer, n)"
	return add, func() error { return nil }, s.provide(ctx, s.table, definition)
}

func (s tableStage) read(tx *sql.Tx, p part) func(context.Context) (rows.Rows, error) {
	query := fmt.Sprintf("SELECT frame FROM %s WHERE run = %s AND writer = %s AND n = %s", s.spell(s.table), s.marks(0, 1), s.marks(1, 1), s.marks(2, 1))
	var n int64
	return func(ctx context.Context) (rows.Rows, error) {
		if n++; n > p.Chunks {
			return rows.Rows{}, io.EOF
		}
		var data []byte
		if err := tx.QueryRowContext(ctx, query, s.run, p.Writer, n).Scan(&data); errors.Is(err, sql.ErrNoRows) {
			return rows.Rows{}, fmt.Errorf("staged rows are gone from %s: run the job with new parameters", s.spell(s.table))
		} else if err != nil {
			return rows.Rows{}, fmt.Errorf("read the staged rows: %w", err)
		}
		chunk, _, err := frame.Read(bytes.NewReader(data), s.spell(s.table), int64(len(data)))
		return chunk, err
	}
}

func (s tableStage) discard(ctx context.Context) error {
	err := s.exec(ctx, "DELETE FROM "+s.spell(s.table)+" WHERE run = "+s.marks(0, 1), s.run)
	if s.faultOf(err) == noTable {
		return nil
	}
	return err
}
