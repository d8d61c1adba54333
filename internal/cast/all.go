package cast

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// All is [Column] where every value must fit.
func All(a *rows.Arena, c *rows.Column, to entry.Type) (out rows.Column, err error) {
	out = Column(a, c, to, KeepFirst(&err))
	return out, err
}

// KeepFirst returns a [rows.Fail] that stores the first failure, and stops there.
func KeepFirst(first *error) rows.Fail {
	return func(_ int, err error) bool {
		if *first == nil {
			*first = rows.Locate(err, rows.Place{})
		}
		return false
	}
}
