package cast

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
)

// Common returns the type that holds the values of both a and b, if they are of one family.
//
// Where no type holds them all, it is the one that holds the most: float64 for a float with any
// other number, 38 digits for wide decimals, the finer scale for timestamps. [Column] reports
// the rare value that does not fit. Timestamps of different zones are shown in UTC.
func Common(a, b entry.Type) (entry.Type, bool) {
	if b.Kind < a.Kind {
		a, b = b, a
	}
	switch {
	case a.Equal(b) || a.Kind == entry.KindNull || b.Kind == entry.KindAny:
		return b, true
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return commonNumber(a, b), true
	case a.Kind == entry.KindString && b.Kind == entry.KindBytes, a.Kind == entry.KindDate && b.Kind == entry.KindDateTime:
		return b, true
	case a.Kind != b.Kind:
		return entry.Type{}, false
	case a.Kind.IsTimestamp():
		if a.Scale = max(a.Scale, b.Scale); a.Zone != b.Zone {
			a.Zone = "UTC"
		}
		return a, true
	}
	return commonNested(a, b)
}

// commonNumber takes kinds in ascending order.
func commonNumber(a, b entry.Type) entry.Type {
	switch {
	case a.Kind.IsFloat() || b.Kind.IsFloat():
		return entry.Float64Type
	case b.Kind == entry.KindDecimal || a.Kind.IsSigned() && b.Kind == entry.KindUint64:
		a, b = AsDecimal(a), AsDecimal(b)
		scale := max(a.Scale, b.Scale)
		return entry.DecimalType(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, entry.MaxPrecision), scale)
	case a.Kind.IsSigned() && b.Kind.IsUnsigned():
		twiceAsWide := entry.KindInt16 + b.Kind - entry.KindUint8
		return entry.Type{Kind: max(a.Kind, twiceAsWide)}
	}
	return b
}

// AsDecimal returns the least decimal type that holds every value of an integer or decimal type.
func AsDecimal(t entry.Type) entry.Type {
	switch t.Kind {
	case entry.KindDecimal:
		return t
	case entry.KindUint64:
		return entry.DecimalType(20, 0)
	}
	return entry.DecimalType([...]uint8{1: 3, 2: 5, 4: 10, 8: 19}[t.Kind.Width()], 0)
}

// commonNested unites fields by name.
func commonNested(a, b entry.Type) (entry.Type, bool) {
	a.Fields = slices.Clone(a.Fields)
	for _, field := range b.Fields {
		k := fieldIndex(a, field.Name)
		if k < 0 {
			a.Fields = append(a.Fields, field)
			continue
		}
		var ok bool
		if a.Fields[k].Type, ok = Common(a.Fields[k].Type, field.Type); !ok {
			return entry.Type{}, false
		}
	}
	return a, true
}
