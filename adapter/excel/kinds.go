package excel

import "github.com/rowmill/rowmill/entry"

// A kind is what a cell holds. The numbers are stored.
type kind uint8

const (
	isInt     kind = iota
	isLongInt      // that a float would alter
	isFloat
	isBool
	isDate
	isDateTime
	isTime
	isDuration
	isText
	isNullWord // text that is null in a column that is otherwise not text
	isError
	isUncached // a formula whose result was not saved
)

var kindTypes = [...]entry.Type{
	isInt: entry.Int64Type, isLongInt: entry.Int64Type, isFloat: entry.Float64Type, isBool: entry.BoolType,
	isDate: entry.DateType, isDateTime: entry.DateTimeType(entry.Micros), isTime: entry.TimeType, isDuration: entry.DurationType,
}

func (k kind) hasText() bool { return k >= isText }

// evidence has a bit for each kind of cell that a column holds.
type evidence uint16

const valueKinds evidence = 1<<isNullWord - 1

// narrowest returns the type that holds every cell unchanged.
func (e evidence) narrowest() entry.Type {
	only := func(allowed evidence) bool { return e&valueKinds != 0 && e&valueKinds&^allowed == 0 }
	switch {
	case e&(valueKinds|1<<isNullWord) == 0:
		return entry.NullType
	case only(1<<isInt | 1<<isLongInt):
		return entry.Int64Type
	case only(1<<isInt | 1<<isFloat):
		return entry.Float64Type
	case only(1 << isBool):
		return entry.BoolType
	case only(1 << isDate):
		return entry.DateType
	case only(1<<isDate | 1<<isDateTime):
		return kindTypes[isDateTime]
	case only(1 << isTime):
		return entry.TimeType
	case only(1<<isTime | 1<<isDuration):
		return entry.DurationType
	}
	return entry.StringType
}

// final reports whether the column is text whatever else it holds.
func (e evidence) final() bool { return e&valueKinds != 0 && e.narrowest().Kind == entry.KindString }

// admitted returns the kinds that leave the column's type as it is.
func (e evidence) admitted() (kinds evidence) {
	for k := range isUncached + 1 {
		if (e | 1<<k).narrowest().Kind == e.narrowest().Kind {
			kinds |= 1 << k
		}
	}
	return kinds
}
