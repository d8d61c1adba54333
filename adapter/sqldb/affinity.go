package sqldb

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// An affinity is what SQLite converts a column's values to, where it can.
type affinity int

const (
	noAffinity affinity = iota
	textAffinity
	realAffinity
	integerAffinity
	numericAffinity
)

// affinity applies SQLite's rules, in their order.
func (c column) affinity() affinity {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.declared, word) })
	}
	switch {
	case has("INT"):
		return integerAffinity
	case has("CHAR", "CLOB", "TEXT"):
		return textAffinity
	case has("BLOB") || c.declared == "":
		return noAffinity
	case has("REAL", "FLOA", "DOUB"): //nolint:misspell // SQLite looks for these four letters
		return realAffinity
	}
	return numericAffinity
}

// likelyType guesses the type of an SQLite column's values from its declaration.
func (c column) likelyType() entry.Type {
	switch usual := usualTypes[c.declared]; {
	case c.revives() != nil:
		return entry.AnyType
	case usual.Kind == entry.KindBool || c.declared == "BLOB":
		return usual
	}
	return [...]entry.Type{entry.AnyType, entry.StringType, entry.Float64Type, entry.Int64Type, entry.AnyType}[c.affinity()]
}

// strays gives a test for the values that do not have a column's likely type.
var strays = map[entry.Kind]string{
	entry.KindBool:    "%s NOT IN (0, 1)",
	entry.KindInt64:   "typeof(%s) NOT IN ('integer', 'null')",
	entry.KindFloat64: "typeof(%s) NOT IN ('real', 'null')",
	entry.KindString:  "typeof(%s) NOT IN ('text', 'null')",
	entry.KindBytes:   "typeof(%s) NOT IN ('blob', 'null')",
}

// revives returns what reads the text of a type that SQLite lacks, or nil.
func (c column) revives() func(text string) (entry.Value, bool) {
	switch c.declared {
	case "DATE", "TIME", "DATETIME", "TIMESTAMP":
		return readMoment
	case "DECIMAL_TEXT":
		return readDecimal
	case "JSON", "JSON_TEXT":
		return func(text string) (entry.Value, bool) { return made(entry.JSON("", text)) }
	case "UUID":
		return func(text string) (entry.Value, bool) {
			v, err := parse.Value([]byte(text), &entry.UUIDType)
			return v, err == nil
		}
	}
	return nil
}

func made(e entry.Entry) (entry.Value, bool) { return e.Value, e.Err() == nil }

func readDecimal(text string) (entry.Value, bool) {
	d, err := entry.ParseDec(text)
	return entry.Decimal("", d).Value, err == nil
}

func readMoment(text string) (entry.Value, bool) { return parse.Temporal([]byte(text)) }

var (
	errNaN      = errors.New("SQLite would store NaN as null")
	errAffinity = errors.New("the column's affinity would change the value")
)

// fitLoosely returns values that SQLite stores in a column as they are.
func fitLoosely(a *rows.Arena, to column, c *rows.Column, fail rows.Fail) rows.Column {
	kind, affinity := c.Type.Kind, to.affinity()
	switch {
	case kind == entry.KindNull || kind == entry.KindBytes:
		return *c
	case affinity == textAffinity && kind != entry.KindAny: // SQLite itself would keep 15 digits of a float
		return cast.Column(a, c, entry.StringType, fail)
	case (kind.IsSigned() || kind == entry.KindBool) && affinity != realAffinity:
		return *c
	case kind == entry.KindDate || kind.IsTimestamp():
		return cast.Column(a, c, entry.StringType, fail)
	}
	return mapValues(a, c, fail, affinity.fit)
}

func (f affinity) fit(v entry.Value) (entry.Value, error) {
	switch kind := v.Kind(); {
	case kind == entry.KindBytes:
		return v, nil
	case f == textAffinity:
		return textOf(v), nil
	case kind.IsFloat() && math.IsNaN(v.Float()):
		return v, errNaN
	case kind == entry.KindFloat64 || kind == entry.KindBool || kind.IsSigned() && f != realAffinity:
		return v, nil
	case kind.IsNumber():
		return f.fitNumber(v)
	}
	text := textOf(v)
	var numeral parse.Numeral
	if f == noAffinity || !numeral.Scan([]byte(strings.TrimSpace(text.Text()))) {
		return text, nil
	}
	// Text that SQLite takes for a number must be just how that number is written.
	if number, ok := parse.Number([]byte(text.Text())); ok && number.String() == text.Text() {
		return f.fitNumber(number)
	}
	return v, errAffinity
}

func (f affinity) fitNumber(v entry.Value) (entry.Value, error) {
	for _, t := range []entry.Type{entry.Int64Type, entry.Float64Type} {
		if t.Kind == entry.KindInt64 && (f == realAffinity || v.Kind().IsFloat()) {
			continue
		}
		if exact, err := cast.Value(v, t); err == nil {
			return exact, nil
		}
	}
	if f == noAffinity {
		return textOf(v), nil
	}
	return v, errAffinity
}

func textOf(v entry.Value) entry.Value { return entry.Binary(entry.KindString, v.String()) }
