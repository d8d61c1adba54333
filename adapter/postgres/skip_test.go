package postgres_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestEachClashIsRejectedByItself(t *testing.T) {
	t.Parallel()
	db := open(t, "CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2), (3)")
	w := postgres.Write(db.Pool, "t")
	for _, c := range []struct {
		name, v, more string // the table starts with the row (0, 1)
		target        postgres.Loader
		input, want   string
		rejected      string // lines
	}{
		{"unique", "UNIQUE", "", w, "1,2 2,1 3,3 4,2", "(0,1) (1,2) (3,3)", "(3) (5)"},
		{"deferred", "UNIQUE INITIALLY DEFERRED", "", w, "1,2 2,3 3,2", "(0,1) (1,2) (2,3)", "(4)"},
		{"exclusion", ", EXCLUDE USING gist (int4range(v, v + 2) WITH &&)", "", w, "1,5 2,9 3,6", "(0,1) (1,5) (2,9)", "(4)"},
		{"own key", "REFERENCES t INITIALLY DEFERRED", "INSERT INTO t VALUES (1, 0)", w, "2,1 3,2 4,9 5,4", "(0,1) (1,0) (2,1) (3,2)", "(4) (5)"},
		{"upsert", "UNIQUE", "", w.Upsert("id"), "1,2 2,3 3,2", "(0,1) (1,2) (2,3)", "(4)"},
		{"upsert of a freed value", "UNIQUE", "", w.Upsert("id"), "0,2 1,1 0,3", "(0,3) (1,1)", ""},
		{"insert if absent", "UNIQUE", "", w.InsertIfAbsent("id"), "1,2 1,1 2,2", "(0,1) (1,2)", "(4)"},
		{"update", "UNIQUE", "INSERT INTO t VALUES (1, 2)", w.Update("id"), "1,3 0,3", "(0,1) (1,3)", "(3)"},
		{"delete", "", "INSERT INTO t VALUES (1, 1); CREATE TABLE child AS SELECT 0 id; ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t", w.Delete("id"), "0,0 1,0", "(0,1)", "(2)"},
		{"replace", "REFERENCES parent INITIALLY DEFERRED CHECK (v <> 3)", "", w.Replace(), "1,9 0,2 2,3 0,1", "(0,2)", "(2) (4) (5)"},
		{
			"replace of what is referred to", "UNIQUE", "CREATE TABLE child AS SELECT 0 id; ALTER TABLE child ADD FOREIGN KEY (id) REFERENCES t INITIALLY DEFERRED",
			w.Replace(), "1,1 0,2 2,2", "(0,2) (1,1)", "(4)",
		},
	} {
		for _, options := range [][]flow.Option{{flow.Partitions(1)}, {flow.Partitions(3)}, {flow.Job(batch.InMemory(), "load", nil), flow.ChunkSize(1)}} {
			db.do("DROP TABLE IF EXISTS child, t, rejects; CREATE TABLE t (id int PRIMARY KEY, v int " + c.v + ");" +
				"INSERT INTO t VALUES (0, 1);" + c.more)
			_, err := csv(t, "id,v "+c.input).Load(c.target).Run(t.Context(), append(options, flow.Skip(9, postgres.Write(db.Pool, "rejects")))...)
			if err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			db.gives("TABLE t ORDER BY id", c.want)
			db.gives("SELECT line FROM rejects ORDER BY line", c.rejected)
		}
	}
	db.hasNoStages()
}

// failingOnce fails the first time that it meets an id.
func failingOnce(id int64, failure error) func(rows.Row) (rows.Row, error) {
	return func(r rows.Row) (rows.Row, error) {
		if got, _ := r.Get("id"); got.Int() == id {
			id = -1
			return r, batch.Transient(failure)
		}
		return r, nil
	}
}

func TestRowClashesWithOneFromBeforeARestart(t *testing.T) {
	db, failure := open(t, "CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE)"), errors.New("injected")
	f := csv(t, "id,v 1,1 2,2 3,3 4,1").Map(failingOnce(3, failure)).Load(postgres.Write(db.Pool, "t").Upsert("id"))
	job := []flow.Option{flow.Job(batch.InMemory(), "load", nil), flow.ChunkSize(1), flow.Skip(1, postgres.Write(db.Pool, "rejects"))}
	_, err := f.Run(t.Context(), job...)
	expect.Is(t, err, failure)
	db.gives("TABLE t", "")
	_, err = f.Run(t.Context(), job...)
	expect.Is(t, err, nil)
	db.gives("SELECT array_agg(id ORDER BY id), (SELECT line FROM rejects) FROM t", `("{1,2,3}",5)`)
}

func TestPausedTrialDoesNotHoldItsSuccessorUp(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (id int PRIMARY KEY)"), t.Context()
	chunk, err := rows.Of(rows.NewRow(entry.Int("id", 1)))
	expect.Is(t, err, nil)
	for range 2 {
		target, err := postgres.Write(db.Pool, "t").Prepare(ctx, loader.Setup{Schema: rows.OpenSchema(), Run: db.schema, Restartable: true, Skipping: true, Partitions: 1})
		expect.Is(t, err, nil)
		w, err := target.Open(ctx, 0, nil)
		expect.Is(t, err, nil)
		t.Cleanup(func() { expect.Is(t, errors.Join(w.Close(), target.Close(context.Background(), true)), nil) })
		commit, err := w.Encode(chunk, nil, nil)
		expect.Is(t, err, nil)
		expect.Is(t, commit(ctx, anyReceipt{}), nil)
	}
}

func TestStagesOfAnAbandonedJob(t *testing.T) {
	db, failure := open(t, "CREATE TABLE t (id int)"), errors.New("injected")
	f := csv(t, "id 1 2 3").Map(failingOnce(3, failure)).Load(postgres.Write(db.Pool, db.schema+".t"))
	job := []flow.Option{flow.Job(batch.InMemory(), "load", nil), flow.ChunkSize(1)}
	_, err := f.Run(t.Context(), job...)
	expect.Is(t, err, failure)

	stages, err := postgres.Stages(t.Context(), db.Pool)
	expect.Is(t, err, nil)
	stages = slices.DeleteFunc(stages, func(s postgres.Stage) bool { return !strings.HasPrefix(s.Name(), db.schema) })
	expect.Equal(t, len(stages), 1)
	if s := stages[0]; s.Load != "PostgreSQL table "+db.schema+".t (append)" || !s.Restartable || s.Created.IsZero() {
		t.Errorf("the stage is %+v", s)
	}
	expect.Is(t, stages[0].Drop(t.Context(), db.Pool), nil)
	db.hasNoStages()

	_, err = f.Run(t.Context(), job...)
	expect.Says(t, err, "does not exist")
	db.gives("TABLE t", "")
}
