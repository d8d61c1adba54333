package sqlite_test

import (
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestColumnRangePartitioner(t *testing.T) {
	plain := func(c batch.ColumnRange) batch.ColumnRange { return c }
	for _, c := range []struct {
		values     string
		option     func(batch.ColumnRange) batch.ColumnRange
		want, fail string
	}{
		{"(1), (10)", plain, "1-3 4-6 7-9 10-10 ", ""},
		{"(0)", plain, "", ""},
		{"(1), (NULL)", plain, "", "it is NULL in 1 rows"},
		{"(1), (NULL)", batch.ColumnRange.WithNulls, "1-1 nulls", ""},
		{"(NULL)", batch.ColumnRange.WithNulls, "nulls", ""},
		{"(1), (3.5), (10)", plain, "", "not integers"},
		{"('1'), ('10'), ('9')", plain, "", "not integers"},
		{"(1), (2), (3), (3), (3), (3), (50), (9223372036854775807)", batch.ColumnRange.Balanced, "1-2 3-3 4-9223372036854775807 ", ""},
	} {
		repo := open(t, `CREATE TABLE "my ""t" ("the id"); INSERT INTO "my ""t" VALUES `+c.values+`; DELETE FROM "my ""t" WHERE "the id" = 0`)
		partitions, err := c.option(batch.ColumnRangePartitioner(repo.DB(), `main.my "t`, "the id")).Partition(t.Context(), 4)
		if c.fail != "" {
			expect.Says(t, err, c.fail)
			continue
		}
		expect.Is(t, err, nil)
		got := ""
		for _, p := range partitions {
			if got += p.Name; !p.Context.Has("null") {
				got += fmt.Sprintf("%d-%d ", p.Context.Int("min"), p.Context.Int("max"))
			}
		}
		expect.Equal(t, got, c.want)
	}
	_, err := batch.ColumnRangePartitioner(open(t, "CREATE TABLE t (id)").DB(), "t", "di").Partition(t.Context(), 4)
	expect.Says(t, err, "no such column")
}
