package rows

import (
	"errors"
	"fmt"
	"strings"
)

// A Place is where a row came from.
type Place struct {
	// Source is the file, index or table.
	Source string
	// Line is the line, from 1, on which the record starts, or 0 if the source has no lines.
	Line int64
	// Key tells the record from the source's others, and is the same in every run over the
	// same data: a byte offset, a document's id, a row's number.
	Key string
	// Raw is the record as the source holds it, if it is text.
	Raw string
}

func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s:%d", p.Source, p.Line)
	case p.Key != "":
		return fmt.Sprintf("%s[%s]", p.Source, p.Key)
	}
	return p.Source
}

// An Origin finds the records of one piece of a source, which it numbers from 0.
// It is asked for few records or for all in order, and its answers own their memory.
type Origin interface {
	Place(record int) Place
}

// A ValueError is the failure of one row, with as much as is known of where and why.
type ValueError struct {
	Place
	Column string
	Text   string // the value
	Err    error
}

func (e *ValueError) Error() string {
	var parts []string
	if place := e.String(); place != "" {
		parts = append(parts, place)
	}
	if e.Column != "" {
		parts = append(parts, fmt.Sprintf("column %q", e.Column))
	}
	if e.Text != "" {
		parts = append(parts, fmt.Sprintf("%.100q", e.Text))
	}
	return strings.Join(append(parts, e.Err.Error()), ": ")
}

func (e *ValueError) Unwrap() error { return e.Err }

// Locate returns err as a [*ValueError] at p, unless it has a place already.
// The result shares no memory with a chunk.
func Locate(err error, p Place) *ValueError {
	located := ValueError{Err: err}
	if own, ok := errors.AsType[*ValueError](err); ok && error(own) == err { //nolint:errorlint // a wrapper's words must stay
		located = *own
	}
	if located.Source == "" {
		located.Place = p
	}
	located.Text = strings.Clone(located.Text)
	return &located
}

// InColumn returns err as a [*ValueError] that names the column. The result shares no memory with a chunk.
func InColumn(err error, column string) *ValueError {
	named := Locate(err, Place{})
	named.Column = column
	return named
}

// Fail reports that one row of a chunk failed, best with a [*ValueError] that names the column
// and the value; the engine adds the place. The caller leaves the row out of its result and goes
// on. If Fail returns false, the rows after this one are not needed either.
// Rows may be reported in any order, and only a row's first failure counts.
type Fail func(row int, err error) (goOn bool)
