// Package sqlstate reads the standard codes of SQL errors.
package sqlstate

import (
	"errors"
	"slices"
	"strings"
)

type coded interface {
	error
	SQLState() string
}

// Of returns an error's SQLSTATE, or "" if its driver gives none.
func Of(err error) string {
	if e, ok := errors.AsType[coded](err); ok {
		return e.SQLState()
	}
	return ""
}

// ConcernsRow reports whether a row's values caused an error with this code: bad data, a broken
// constraint or check option, a value too large for an index, or an exception that a trigger raised.
func ConcernsRow(code string) bool {
	return slices.ContainsFunc([]string{"22", "23", "44", "45", "54000", "P0001"}, func(class string) bool { return strings.HasPrefix(code, class) })
}
