package filescan

import (
	"maps"
	"slices"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Faults holds the first fault of each bad record of a piece.
type Faults map[int]*rows.ValueError

// Add notes a fault in a column. It is a [*rows.ValueError] if it has a value to show.
func (f Faults) Add(record int, column string, err error) {
	if f[record] == nil {
		f[record] = rows.InColumn(err, column)
	}
}

// Fail returns a [rows.Fail] that adds the faults of a column.
func (f Faults) Fail(column string) rows.Fail {
	return func(record int, err error) bool {
		f.Add(record, column, err)
		return true
	}
}

// Divide takes a chunk in which row i is record i, and parts the good records from the bad.
func (f Faults) Divide(all rows.Rows) (decoded extractor.Decoded) {
	if len(f) > 0 {
		good := rows.NewBitmap(all.Arena(), all.Len(), true)
		for _, record := range slices.Sorted(maps.Keys(f)) {
			if record < all.Len() {
				good.Clear(record)
				decoded.Failures = append(decoded.Failures, extractor.Failure{Record: record, Err: rows.Locate(f[record], all.Place(record))})
			}
		}
		all = all.Filter(good)
	}
	if all.Len() > 0 {
		decoded.Chunks = []rows.Rows{all}
	}
	return decoded
}
