package parquet_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestTwoLoadsToOnePathAreRefused(t *testing.T) {
	path := tempFile(t)
	for _, other := range []loader.Loader{parquet.Write(filepath.Dir(path) + "/./out.parquet"), loader.CSV(path)} {
		_, err := documents(`{"id":1}`).Load(parquet.Write(path)).Load(other).Run(t.Context())
		if err == nil || !strings.Contains(err.Error(), "a target of its own") {
			t.Errorf("with %v: got %v, want a refusal", other, err)
		}
		if _, err := os.Stat(path); err == nil {
			t.Errorf("with %v: the file was written", other)
		}
	}
}

// mapped gives a column of type any, with a row for each entry.
func mapped(entries ...entry.Entry) flow.Flow {
	var list []rows.Row
	for i := range entries {
		list = append(list, rows.NewRow(entry.Int("i", i)))
	}
	return flow.Extract(extractor.Rows(list...)).Map(func(r rows.Row) (rows.Row, error) {
		i, _ := r.Get("i")
		return r.With(entries[i.Int()]), nil
	})
}

func TestTimestampsOfTwoScalesStayTimestamps(t *testing.T) {
	moment := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	f := mapped(entry.Timestamp("v", moment), entry.Timestamp("v", moment.Add(1)), entry.Null("v"), entry.Timestamp("v", moment.Add(time.Microsecond)))
	for _, size := range []int{1, 100} {
		got := fetch(t, read(write(t, f, flow.ChunkSize(size))))
		if c := got.ColumnOrNull("v"); !c.Type.Equal(entry.TimestampType(entry.Nanos, "UTC")) {
			t.Fatalf("got the type %v", c.Type)
		}
		if v := values(got, "v"); !v[0].Time().Equal(moment) || v[1].Time().Sub(moment) != 1 || !v[2].IsNull() || v[3].Time().Sub(moment) != time.Microsecond {
			t.Errorf("got %v", v)
		}
	}
}
