package batch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A ColumnRange splits a table by an integer column. See [ColumnRangePartitioner].
type ColumnRange struct {
	db              *sql.DB
	open            func() *sql.DB // in place of db
	table, column   string
	nulls, balanced bool
}

// ColumnRangePartitioner splits the range of a column as [SimplePartitioner] does. An empty table
// gives no partitions, and a NULL or a fraction in the column is an error. The table may be
// "schema.table". Names are quoted as standard SQL has it, so they are case-sensitive.
func ColumnRangePartitioner(db *sql.DB, table, column string) ColumnRange {
	return ColumnRange{db: db, table: table, column: column}
}

// ColumnRangePartitionerOn is [ColumnRangePartitioner] on a database that is opened for each use,
// and closed after it.
func ColumnRangePartitionerOn(open func() *sql.DB, table, column string) ColumnRange {
	return ColumnRange{open: open, table: table, column: column}
}

// WithNulls adds a last partition, named "nulls", if the column has any. Its Context has "null"
// set to 1, and no "min" or "max".
func (c ColumnRange) WithNulls() ColumnRange {
	c.nulls = true
	return c
}

// Balanced chooses ranges that hold about as many rows each, at the cost of sorting the column.
func (c ColumnRange) Balanced() ColumnRange {
	c.balanced = true
	return c
}

// Partition queries the table.
func (c ColumnRange) Partition(ctx context.Context, gridSize int) ([]Partition, error) {
	if c.open != nil {
		c.db = c.open()
		defer c.db.Close() //nolint:errcheck // it was only read
	}
	partitions, err := c.partition(ctx, gridSize)
	if err != nil {
		return nil, fmt.Errorf("column %q of %q: %w", c.column, c.table, err)
	}
	return partitions, nil
}

// query fills in the column for %[1]s and the table for %[2]s. The column is qualified because
// SQLite takes an unknown quoted name for a string.
func (c ColumnRange) query(format string) string {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	return fmt.Sprintf(format, "t."+quote(c.column), strings.ReplaceAll(quote(c.table), ".", `"."`)+" AS t")
}

func (c ColumnRange) partition(ctx context.Context, gridSize int) (partitions []Partition, err error) {
	var least, greatest any
	var nulls, fractions int64
	err = c.db.QueryRowContext(ctx, c.query(`SELECT MIN(%[1]s), MAX(%[1]s), COUNT(*) - COUNT(%[1]s),
		COUNT(CASE WHEN %[1]s <> CAST(%[1]s AS BIGINT) THEN 1 END) FROM %[2]s`)).Scan(&least, &greatest, &nulls, &fractions)
	low, lowIsInt := least.(int64)
	high, highIsInt := greatest.(int64)
	switch {
	case err != nil:
		return nil, err
	case nulls > 0 && !c.nulls:
		return nil, fmt.Errorf("it is NULL in %d rows, which no range holds: use WithNulls", nulls)
	case least == nil:
	case !lowIsInt || !highIsInt || fractions > 0:
		return nil, errors.New("it holds values that are not integers")
	case c.balanced && gridSize > 0:
		partitions, err = c.quantiles(ctx, low, high, gridSize)
	default:
		partitions, err = SimplePartitioner(low, high).Partition(ctx, gridSize)
	}
	if nulls > 0 {
		p := Partition{Name: "nulls"}
		p.Context.SetInt("null", 1)
		partitions = append(partitions, p)
	}
	return partitions, err
}

func (c ColumnRange) quantiles(ctx context.Context, low, high int64, gridSize int) ([]Partition, error) {
	tiles, err := c.db.QueryContext(ctx, c.query(`SELECT DISTINCT MAX(k) FROM (SELECT %[1]s AS k,
		NTILE(`+strconv.Itoa(gridSize)+`) OVER (ORDER BY %[1]s) AS tile FROM %[2]s WHERE %[1]s IS NOT NULL) AS tiles
		GROUP BY tile ORDER BY 1`))
	if err != nil {
		return nil, err
	}
	defer tiles.Close() //nolint:errcheck // Err reports it
	var ends []int64
	for tiles.Next() {
		var end int64
		if err := tiles.Scan(&end); err != nil {
			return nil, err
		}
		if low <= end && end < high {
			ends = append(ends, end)
		}
	}
	return ranges(low, append(ends, high)), tiles.Err()
}
