package postgres_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
)

const typedValues = "SELECT pg_typeof(n), n, pg_typeof(day), day, pg_typeof(note), note FROM t ORDER BY id"

func TestTheFirstValuesDecideTheTypeOfAnEmptyColumn(t *testing.T) {
	for name, options := range map[string]func() []flow.Option{
		"plain": func() []flow.Option { return nil },
		"job": func() []flow.Option {
			return []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.Skip(1, &loader.Memory{})}
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, "")
			night := func(lines string) {
				t.Helper()
				source := extractor.CSVFrom(strings.NewReader("id,n,day,note\n" + lines))
				_, err := flow.Extract(source).Load(postgres.Write(db.Pool, "t")).Run(t.Context(), options()...)
				expect.Is(t, err, nil)
			}
			night("1,,,\n")
			night("2,,,\n")
			night("3,7,,x\n")
			night("4,8,2027-01-02,9\n")
			db.gives(typedValues+" OFFSET 1", "(bigint,,date,,text,) (bigint,7,date,,text,x) (bigint,8,date,2027-01-02,text,9)")
			db.gives("SELECT count(*) FROM pg_description WHERE objoid = 't'::regclass", "(0)")
		})
	}
}

func TestAnEmptyColumnThatOthersUse(t *testing.T) {
	db := open(t, "")
	night := func(objects string) error {
		_, err := flow.Extract(extractor.JSONFrom(strings.NewReader(objects))).Load(postgres.Write(db.Pool, "t").Upsert("id")).Run(t.Context())
		return err
	}
	expect.Is(t, night(`{"id":1,"n":null,"day":null,"note":null}`), nil)
	db.do("UPDATE t SET note = 'mine'; CREATE VIEW v AS SELECT n FROM t")
	const second = `{"id":2,"n":1.5,"note":7} {"id":3,"n":2}`
	expect.Says(t, night(second), `column "n" has had only nulls`)
	db.do("DROP VIEW v")
	expect.Is(t, night(second), nil)
	db.gives(typedValues, "(numeric,,text,,text,mine) (numeric,1.5,text,,text,7) (numeric,2,text,,text,)")
}
