package postgres

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
)

// A horizon says which transactions had ended when a table was marked. It is no snapshot, since a
// snapshot does not list subtransactions, and a row bears the id of the one that wrote it.
type horizon struct {
	Table uint32 `json:"table"` // its OID
	Type  string `json:"type"`  // of the cursor's column
	// Every transaction below Next had ended, but those that are Open.
	Next int64   `json:"next"`
	Open []int64 `json:"open,omitempty"`
	// Floor will hold once the virtual transactions that are Awaited have ended.
	Floor   int64    `json:"floor,omitempty"`
	Awaited []string `json:"awaited,omitempty"`
}

var horizonFormat = stored.Format[horizon]{Name: "horizon of a PostgreSQL table", Version: 1}

func (h horizon) isTime() bool { return !strings.HasPrefix(h.Type, "int") }

// writerID is the 64-bit id of a row's transaction, of which xmin holds the lower half.
const writerID = `(SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint)
	- (((SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint) - xmin::text::bigint) & 4294967295)`

// Between implements [extractor.Tracker].
func (r Extractor) Between(column string, last, next extractor.Bookmark) (extractor.Extractor, error) {
	now, err := horizonFormat.Decode(next.State)
	if err != nil {
		return nil, err
	}
	r.terms = []string{now.fromFloor(column, last), now.covers(column, next)}
	r.floor = next.Floor
	if last.State != nil {
		then, err := horizonFormat.Decode(last.State)
		if err != nil {
			return nil, err
		}
		r.terms = append(r.terms, "NOT "+then.covers(column, last))
	}
	return r, nil
}

// fromFloor keeps the rows that do not lie below a bookmark's floor, in a form that can use an index.
func (h horizon) fromFloor(column string, b extractor.Bookmark) string {
	if b.Floor.IsNull() {
		return "true"
	}
	return fmt.Sprintf("%s >= %s OR %[1]s IS NULL", quote(column), h.constant(b.Floor))
}

// covers tests whether a bookmark covers a row. It covers none above its highest cursor, however old
// the transaction: such a row may have come with a partition that was attached.
func (h horizon) covers(column string, b extractor.Bookmark) string {
	below, beyond := "false", quote(column)+" IS NOT NULL"
	if !b.Floor.IsNull() {
		below = quote(column) + " < " + h.constant(b.Floor)
	}
	if !b.High.IsNull() {
		beyond = quote(column) + " > " + h.constant(b.High)
	}
	open := commas(h.Open, func(id int64) string { return strconv.FormatInt(id, 10) })
	return fmt.Sprintf("((%s) IS TRUE OR (%s AND %s) IS NOT TRUE AND %s < %d AND %[4]s <> ALL ('{%[6]s}'::bigint[]))",
		below, beyond, h.finite(column), writerID, h.Next, open)
}

func (h horizon) finite(column string) string {
	if h.isTime() {
		return "isfinite(" + quote(column) + ")"
	}
	return "true"
}

func (h horizon) constant(v entry.Value) string {
	if !h.isTime() {
		return fmt.Sprintf("'%d'::bigint", v.Int())
	}
	t, era, as := v.Time().UTC(), "", "timestamp"
	year := t.Year()
	if year < 1 {
		year, era = 1-year, " BC"
	}
	if h.Type == "timestamptz" {
		as = h.Type
	}
	return fmt.Sprintf("'%04d-%s+00%s'::%s", year, t.Format("01-02 15:04:05.000000"), era, as)
}
