package rows

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/order"
)

// A Condition compares one column with constants. It is a filter simple enough for a source to use.
//
// It means what package expr means by it: a null passes only IsNull, text is ordered by its bytes,
// and NaN equals itself and is above every other number. In a column of type any, a value that
// cannot be compared with the constants does not fail the condition: the flow must see it.
type Condition struct {
	Column string
	Test   Test
	// Values are not null. Where the schema gives the column a type, they have that type.
	// OneOf has one or more, IsNull and NotNull have none, and the other tests have one.
	Values []entry.Value
}

// A Test is what a [Condition] asks of a value.
type Test uint8

// The tests.
const (
	OneOf Test = iota
	Below
	AtMost
	AtLeast
	Above
	IsNull
	NotNull
)

// A Summary is what is known of a set of values, such as a page's statistics. The zero value knows nothing.
type Summary struct {
	// Min and Max bound the values that are not null, and need not be among them. A null is no bound.
	// Statistics that pass over NaN, as Parquet's do, give no Max.
	Min, Max entry.Value
	// NoNulls means that no value is null, and OnlyNulls that all are.
	NoNulls, OnlyNulls bool
}

// SummaryOf describes a set of one value.
func SummaryOf(v entry.Value) Summary {
	return Summary{Min: v, Max: v, NoNulls: !v.IsNull(), OnlyNulls: v.IsNull()}
}

// MayMatch is false only if no value of the set can meet the condition.
func (c Condition) MayMatch(s Summary) bool {
	switch {
	case c.Test == IsNull:
		return !s.NoNulls
	case c.Test == NotNull || s.OnlyNulls:
		return !s.OnlyNulls
	}
	return slices.ContainsFunc(c.Values, func(v entry.Value) bool {
		low, high := orderOr(-1, s.Min, v), orderOr(1, s.Max, v)
		switch c.Test {
		case Below:
			return low < 0
		case AtMost:
			return low <= 0
		case AtLeast:
			return high >= 0
		case Above:
			return high > 0
		}
		return low <= 0 && high >= 0
	})
}

// orderOr orders a bound and a value, or returns unknown.
func orderOr(unknown int, bound, v entry.Value) int {
	if n, ok := order.Compare(bound, v); ok && !bound.IsNull() {
		return n
	}
	return unknown
}

func (c Condition) String() string {
	texts := make([]string, len(c.Values))
	for i, v := range c.Values {
		if texts[i] = v.String(); v.Kind() == entry.KindString {
			texts[i] = strconv.Quote(v.Text())
		}
	}
	if len(texts) > 1 {
		return fmt.Sprintf("%s in (%s)", c.Column, strings.Join(texts, ", "))
	}
	test := [...]string{"=", "<", "<=", ">=", ">", "is null", "is not null"}[c.Test]
	return strings.Join(append([]string{c.Column, test}, texts...), " ")
}
