package rows

import "github.com/rowmill/rowmill/entry"

// A Condition compares one column with constants. It is a filter simple enough for a source to use.
//
// It means what package expr means by it: a null passes only IsNull, text is ordered by its bytes,
// and NaN equals itself and is above every other number.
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
