// Package oracle_test grows random flows a step at a time, and holds each to the rows that
// PostgreSQL gives for the same query, in the same order, under random settings.
//
// Add -seeds=5000 for a longer search. A failure names its seed: replay it with -first=N -seeds=1.
package oracle_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

var (
	seeds = flag.Uint64("seeds", 40, "how many random flows to compare with PostgreSQL")
	first = flag.Uint64("first", 0, "the seed of the first")
)

func TestFlowsAgreeWithPostgreSQL(t *testing.T) {
	conn, err := pgconn.Connect(t.Context(), testservice.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }() // its tables are temporary
	var total tally
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, conn: conn, spill: t.TempDir(), tally: &total}
			g.must("DISCARD TEMP; SET jit = off; SET datestyle = ISO; SET extra_float_digits = 1")
			g.grow(g.table(), 6)
		})
	}
	t.Logf("%+v", total)
	if total.rows == 0 {
		t.Error("no row was compared")
	}
}

type tally struct{ steps, rows, failures int }

// A generator makes the tables and flows of one seed.
type generator struct {
	*rand.Rand
	t     *testing.T
	conn  *pgconn.PgConn
	spill string
	tally *tally
	names int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// A relation is a flow, and a table in PostgreSQL with the same rows, in the order of its column ord.
type relation struct {
	flow    flow.Flow
	table   string
	columns []column
	len     int
}

// A step is a longer flow, and the query that should give its columns and an ord.
type step struct {
	flow    flow.Flow
	query   string
	columns []column
}

// grow tries random steps. It goes on from before one that fails, so only a flow's last step ever does,
// and it does not matter which side stops reading early.
func (g *generator) grow(r relation, steps int) relation {
	const mostRows = 500
	for range steps {
		r = g.check(r, pick(g, operations...)(g, r))
		if r.len > mostRows {
			r = g.check(r, firstRows(r, mostRows))
		}
	}
	return r
}

func (g *generator) check(before relation, s step) relation {
	table := g.name("t")
	want, wantErr := g.query(fmt.Sprintf("CREATE TEMP TABLE %s AS %s; SELECT %s FROM %[1]s ORDER BY ord", table, s.query, list(s.columns)))
	if refusal, ok := errors.AsType[*pgconn.PgError](wantErr); wantErr != nil && (!ok || !strings.HasPrefix(refusal.Code, dataException)) {
		g.t.Fatalf("%s: %v", s.query, wantErr)
	} else if ok && strings.Contains(refusal.Message, "underflow") { // which gives 0 in Rowmill
		return before
	}
	for _, with := range []settings{{}, g.settings(), g.settings()} {
		got, err := g.run(s.flow, with)
		problem := ""
		if _, ofRow := errors.AsType[*rows.ValueError](err); ofRow != (wantErr != nil) || err != nil && !ofRow {
			problem = fmt.Sprintf("got the error %v, want %v", err, wantErr)
		} else if err == nil {
			problem = difference(s.columns, got, want)
		}
		if problem != "" {
			plan, _ := s.flow.Explain(g.t.Context())
			g.t.Fatalf("%s\nwith %+v\n%s\n%s", problem, with, s.query, plan)
		}
	}
	g.tally.steps, g.tally.rows = g.tally.steps+1, g.tally.rows+len(want)
	if wantErr != nil {
		g.tally.failures++
		return before
	}
	after := relation{s.flow, table, slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.final }), len(want)}
	if len(after.columns) == 0 {
		return before
	} else if len(after.columns) < len(s.columns) {
		after.flow = after.flow.Select(names(after.columns)...)
	}
	return after
}

const dataException = "22" // the class of SQL states for a bad value

// settings must not change a result. Zero is the default.
type settings struct {
	Chunk, Workers, Partitions int
	Memory                     int64
	Restartable                bool
}

func (g *generator) settings() settings {
	return settings{
		pick(g, 0, 1, 3, 17, 100), pick(g, 1, 2, 5), pick(g, 1, 1, 2, 7), pick[int64](g, 0, 1, 1, 64<<10, 1<<20), g.chance(15),
	}
}

func (g *generator) run(f flow.Flow, s settings) (rows.Rows, error) {
	options := []flow.Option{flow.SpillTo(storage.Local(), g.spill)}
	for _, setting := range []struct {
		used   bool
		option flow.Option
	}{
		{s.Chunk > 0, flow.ChunkSize(s.Chunk)},
		{s.Workers > 0, flow.Workers(s.Workers)},
		{s.Partitions > 0, flow.Partitions(s.Partitions)},
		{s.Memory > 0, flow.MemoryLimit(s.Memory)},
		{s.Restartable, flow.Job(batch.InMemory(), "oracle", nil)},
	} {
		if setting.used {
			options = append(options, setting.option)
		}
	}
	if !s.Restartable {
		return f.Fetch(g.t.Context(), options...)
	}
	out := new(loader.Memory)
	_, err := f.Load(out).Run(g.t.Context(), options...)
	return out.Rows(), err
}

// query returns the last statement's rows as text. A null is nil.
func (g *generator) query(sql string) ([][][]byte, error) {
	results, err := g.conn.Exec(g.t.Context(), sql).ReadAll()
	if err != nil {
		return nil, err
	}
	return results[len(results)-1].Rows, nil
}

func (g *generator) must(sql string) {
	if _, err := g.query(sql); err != nil {
		g.t.Fatalf("%s: %v", sql, err)
	}
}
