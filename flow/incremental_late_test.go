package flow_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
)

func TestARowBelowAPushedDownBoundIsNoticed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "rows")
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "rows.db"))
	expect.Is(t, err, nil)
	defer func() { _ = db.Close() }()
	for source, store := range map[*extractor.Extractor]loader.Loader{
		new(extractor.Extractor(parquet.Read(folder))):               parquet.Write(folder).Append(),
		new(extractor.Extractor(sqldb.Read(db, "rows").ByKey("id"))): sqldb.Write(db, "rows"),
	} {
		cursor, target := flow.NewCursor(batch.InMemory(), "sync", "id").OverlapBy(1), newLedger()
		night := func(objects string) (flow.Report, error) {
			_, err := documents(objects).Load(store).Run(t.Context())
			expect.Is(t, err, nil)
			return flow.Extract(*source).Incremental(cursor).Load(target).Run(t.Context())
		}
		for _, objects := range []string{`{"id":-1} {"id":2}`, `{"id":10}`, `{"id":9} {"id":20}`, `{"id":30}`} {
			report, err := night(objects)
			expect.Is(t, err, nil)
			expect.Equal(t, report.Counts.Read <= 4, true)
		}
		_, err := night(`{"id":3} {"id":31}`)
		wantError(t, err, `new rows (at least 1) have "id" below 29`)
		_, err = flow.Extract(*source).Backfill(cursor, 3, 4).Load(target).Run(t.Context())
		expect.Is(t, err, nil)
		_, err = flow.Extract(*source).Incremental(cursor.IgnoreLate()).Load(target).Run(t.Context())
		expect.Is(t, err, nil)
		_, err = night(`{"id":32}`)
		expect.Is(t, err, nil)
		expect.Equal(t, fmt.Sprint(target.ids), "[-1 2 10 9 20 30 3 31 32]")
	}
}

func TestALargeSourceIsCountedOnlyNowAndThen(t *testing.T) {
	counts := 0
	cursor := flow.NewCursor(batch.InMemory(), "sync", "id")
	expect.Is(t, cursor.ResetTo(t.Context(), 5), nil)
	path := filepath.Join(t.TempDir(), "rows.parquet")
	_, err := ids(10).Load(parquet.Write(path)).Run(t.Context())
	expect.Is(t, err, nil)
	for range 3 {
		_, err := flow.Extract(counting{Extractor: parquet.Read(path), rows: 1e12, calls: &counts}).Incremental(cursor).Run(t.Context())
		expect.Is(t, err, nil)
	}
	expect.Equal(t, counts, 1)
}

// A counting source claims to have some number of old rows.
type counting struct {
	extractor.Extractor
	extractor.Source
	rows  int64
	calls *int
}

func (c counting) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	c.Source, err = c.Extractor.Open(ctx, saved)
	return c, err
}

func (c counting) Count(context.Context, extractor.Census) (extractor.Counted, error) {
	*c.calls++
	return extractor.Counted{Rows: map[int]int64{1: c.rows}}, nil
}

func (c counting) State() ([]byte, error) { return c.Source.(extractor.Resumable).State() }
