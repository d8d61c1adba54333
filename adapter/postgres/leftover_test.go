package postgres_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

func TestTheNextLoadDropsStagesThatNobodyNeeds(t *testing.T) {
	db, repo, errBroken := open(t, ""), batch.InMemory(), errors.New("broken")
	table := postgres.Write(db.Pool, db.schema+".t")
	f := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"id":1}`))).Load(table)
	fail := func(day int) {
		_, err := f.Map(func(r rows.Row) (rows.Row, error) { return r, errBroken }).Run(t.Context(), flow.Job(repo, "job", batch.Params{"day": day}))
		expect.Is(t, err, errBroken)
	}
	const stages = "SELECT oid::regclass AS name, obj_description(oid) AS note FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relname LIKE 'rowmill_stage%'"
	fail(1)
	// That stage now looks like one of a plain run that was killed long ago.
	db.do(`DO $$ DECLARE s record; BEGIN FOR s IN ` + stages + ` LOOP EXECUTE format('COMMENT ON TABLE %s IS %L', s.name,
		regexp_replace(replace(s.note, '"restartable":true', '"restartable":false'), '"created":"\d+', '"created":"2001')); END LOOP; END $$`)
	fail(2)
	fail(3)
	expect.Is(t, batch.Abandon(t.Context(), repo, "job", batch.Params{"day": 2}), nil)
	db.gives("SELECT count(*) FROM ("+stages+") s", "(3)")
	_, err := f.Run(t.Context(), flow.Job(repo, "job", batch.Params{"day": 4}))
	expect.Is(t, err, nil)
	db.gives("SELECT count(*) FROM ("+stages+") s", "(1)")
}
