package postgres_test

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestTheRefusalOfAZoneNamesTheWayOut(t *testing.T) {
	db, at := open(t, "CREATE TABLE t (at timestamp)"), expr.Col("at")
	for _, c := range []struct {
		lines, advice string
		timestamp     expr.Expr
	}{
		{"2020-01-01T10:00:00Z\n", "cast it to a datetime first", at},
		{"2020-01-01T12:00:00+01:00\n2020-01-01T14:00:00+02:00\n", "and that to a datetime", at.Cast(entry.TimestampType(entry.Micros, "UTC"))},
	} {
		f := flow.Extract(extractor.CSVFrom(strings.NewReader("at\n" + c.lines)))
		_, err := f.Load(postgres.Write(db.Pool, "t")).Run(t.Context())
		expect.Says(t, err, c.advice)
		_, err = f.With("at", c.timestamp.Cast(entry.DateTimeType(entry.Micros))).Load(postgres.Write(db.Pool, "t")).Run(t.Context())
		expect.Is(t, err, nil)
	}
	db.gives("SELECT at::time FROM t ORDER BY at", "(10:00:00) (11:00:00) (12:00:00)")
}
