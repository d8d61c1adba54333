package sqldb

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

var (
	errNullKey = errors.New("a key cannot be null")
	errZone    = errors.New("the column would lose the value's zone, or give it one")
)

// fit returns a chunk's named column as the table's column will hold it. A value that would change fails.
func (d *Dialect) fit(chunk rows.Rows, name string, to column, key bool, report rows.Fail) rows.Column {
	a, c := chunk.Arena(), chunk.ColumnOrNull(name)
	fail := func(row int, err error) bool { return report(row, rows.InColumn(err, name)) }
	for i := 0; key && i < c.Len; i++ {
		if c.IsNull(i) {
			fail(i, errNullKey)
		}
	}
	switch {
	case d.loose:
		return fitLoosely(a, to, &c, fail)
	case to.isDecimal() && to.holds.Kind == entry.KindAny && to.places >= 0:
		return cast.Column(a, &c, entry.DecimalType(entry.MaxPrecision, uint8(to.places)), fail)
	case to.holds.Kind == entry.KindAny:
		c = mapValues(a, &c, fail, func(v entry.Value) (entry.Value, error) {
			if v.Kind().IsFloat() { // a server may keep fewer digits of a float than of its text
				return textOf(v), nil
			}
			return v, nil
		})
	case to.holds.Kind == entry.KindDate || to.holds.Kind.IsTimestamp():
		check(&c, fail, to.checkZone)
		fallthrough
	default:
		c = cast.Column(a, &c, to.holds, fail)
	}
	if to.guard != nil {
		check(&c, fail, to.guard)
	}
	if to.length > 0 || to.places >= 0 && !to.isDecimal() {
		check(&c, fail, to.checkSize)
	}
	if to.declared == d.parsedJSON && to.holds.Kind == entry.KindJSON {
		check(&c, fail, checkKeys)
	}
	return c
}

func checkKeys(v entry.Value) error {
	if !jsontext.Value(v.Text()).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return errors.New("an object has a key twice, and the column would keep only one")
	}
	return nil
}

func (c column) checkZone(v entry.Value) error {
	if v.Kind() == entry.KindString {
		v, _ = readMoment(v.Text())
	}
	if (v.Kind() == entry.KindDate || v.Kind().IsTimestamp()) && (v.Kind() == entry.KindTimestamp) != (c.holds.Kind == entry.KindTimestamp) {
		return errZone
	}
	return nil
}

func (c column) checkSize(v entry.Value) error {
	var tooFine bool
	switch step := time.Duration(math.Pow10(entry.Nanos - c.places)); {
	case c.places < 0:
		if text := v.Text(); int64(len(text)) > c.length && int64(utf8.RuneCountInString(text)) > c.length {
			return fmt.Errorf("the column holds %d characters", c.length)
		}
	case v.Kind() == entry.KindString: // MySQL's TIME, which may be longer than a day
		_, fraction, _ := strings.Cut(v.Text(), ".")
		tooFine = len(strings.TrimRight(fraction, "0")) > c.places
	case v.Kind().IsTimestamp():
		tooFine = time.Duration(v.Time().Nanosecond())%step != 0
	default:
		tooFine = v.Duration()%step != 0
	}
	if tooFine {
		return fmt.Errorf("the column keeps %d digits of a second", c.places)
	}
	return nil
}

// check fails each value for which test has an error.
func check(c *rows.Column, fail rows.Fail, test guard) {
	mapValues(nil, c, fail, func(v entry.Value) (entry.Value, error) { return v, test(v) })
}

// mapValues changes each value that is not null. One that fails becomes null.
func mapValues(a *rows.Arena, c *rows.Column, fail rows.Fail, change func(entry.Value) (entry.Value, error)) rows.Column {
	var values []entry.Value // once one differs
	for i := range c.Len {
		if c.IsNull(i) {
			continue
		}
		old := c.Value(i)
		v, err := change(old)
		if err != nil {
			v = entry.Value{}
			fail(i, &rows.ValueError{Text: old.String(), Err: err})
		}
		if values == nil && !v.Equal(old) {
			values = make([]entry.Value, c.Len)
			for k := range i {
				values[k] = c.Value(k)
			}
		}
		if values != nil {
			values[i] = v
		}
	}
	if values == nil {
		return *c
	}
	return rows.ColumnOf(a, values)
}

// argument returns a value in a form that every driver takes.
func argument(v entry.Value) any {
	switch kind := v.Kind(); {
	case kind == entry.KindNull:
		return nil
	case kind == entry.KindString:
		return v.Text()
	case kind.IsSigned():
		return v.Int()
	case kind.IsFloat():
		return v.Float()
	case kind == entry.KindBool:
		return v.Bool()
	case kind == entry.KindBytes:
		return append([]byte{}, v.Text()...) // not nil, which is null
	case kind == entry.KindTimestamp:
		return v.Time()
	}
	return v.String() // a driver would move a time.Time with no zone into its own
}

// match finds the table's column for each name, which may differ in letter case.
func match(table []column, names []string) ([]column, error) {
	schema := schemaOf(table)
	matched := make([]column, len(names))
	own := schema.ResolveAll(names)
	for i, name := range own {
		k := schema.Index(name)
		if k < 0 {
			return nil, fmt.Errorf("in the table: %w", &rows.ColumnError{Name: name, Known: schema.Names()})
		}
		if first := slices.Index(own, name); first < i {
			return nil, fmt.Errorf("both %q and %q stand for the table's column %q", names[first], names[i], name)
		}
		matched[i] = table[k]
	}
	return matched, nil
}

func schemaOf(columns []column) rows.Schema {
	fields := make([]entry.Field, len(columns))
	for i, c := range columns {
		fields[i] = entry.Field{Name: c.name, Type: c.holds}
	}
	return rows.NewSchema(fields...)
}
