package rows

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/entry"
)

func (a imported) scalars() (Column, error) {
	t, ok := a.ownType()
	if !ok {
		return a.converted()
	}
	c := Column{Type: t, Len: a.Len(), Valid: a.valid}
	switch width := t.Kind.Width(); {
	case a.Len() == 0:
		return NullColumn(nil, t, 0), nil
	case t.Kind == entry.KindBool:
		c.Data = a.bits(1)
	case width > 0:
		c.Data = a.bytes(1)[a.Offset()*width : (a.Offset()+c.Len)*width]
	default:
		c.Offsets, c.Data = part[int32](a, 1, c.Len+1), a.bytes(2)
	}
	if !c.sound() {
		return a.converted()
	}
	return c, nil
}

// sound reports whether the values are sure to keep their kind's promises as they stand.
func (c *Column) sound() bool {
	var ok func(v entry.Value) bool
	switch c.Type.Kind {
	case entry.KindString:
		return c.allUTF8()
	case entry.KindJSON:
		ok = func(v entry.Value) bool { return entry.JSON("", v.Text()).Value.Equal(v) }
	case entry.KindTime:
		ok = func(v entry.Value) bool { return entry.Time("", v.Duration()).Err() == nil }
	case entry.KindDecimal:
		ok = func(v entry.Value) bool { return v.Dec().Unscaled.FitsInPrecision(int32(c.Type.Precision)) }
	default:
		return true
	}
	for i := range c.Len {
		if !c.IsNull(i) && !ok(c.Value(i)) {
			return false
		}
	}
	return true
}

// ownType returns the type whose layout the array has, if there is one.
func (a imported) ownType() (entry.Type, bool) {
	switch t := a.dataType.(type) {
	case *arrow.Decimal128Type:
		return entry.DecimalType(uint8(t.Precision), uint8(t.Scale)),
			0 < t.Precision && t.Precision <= entry.MaxPrecision && 0 <= t.Scale && t.Scale <= entry.MaxPrecision
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return entry.DateTimeType(3 * uint8(t.Unit)), true
		}
		return entry.TimestampType(3*uint8(t.Unit), t.TimeZone), true
	case *arrow.StringType:
		return a.textType(), true
	}
	for kind, t := range arrowTypes {
		if arrow.TypeEqual(t, a.dataType) && (kind != entry.KindUUID || a.extension == uuidExtension) {
			return entry.Type{Kind: kind}, true
		}
	}
	return entry.Type{}, false
}

func (a imported) textType() entry.Type {
	if a.extension == jsonExtension {
		return entry.JSONType
	}
	return entry.StringType
}

// converted builds the column a value at a time.
func (a imported) converted() (Column, error) {
	source := a.array()
	defer source.Release()
	if c, ok := a.gathered(source); ok {
		return c, nil
	}
	t, read := a.reader(source)
	if read == nil {
		return Column{}, fmt.Errorf("a row cannot hold Arrow's %v", a.dataType)
	}
	values := make([]entry.Value, a.Len())
	for i := range values {
		if a.isNull(i) {
			continue
		}
		var err error
		if values[i], err = read(i); err != nil {
			return Column{}, within(err, "value %d", i)
		}
	}
	return conform(ColumnOf(nil, values), t), nil
}

// gathered copies text or bytes of any layout, and reports whether they were sound.
func (a imported) gathered(source arrow.Array) (c Column, ok bool) {
	switch source := source.(type) {
	case interface{ Value(int) string }:
		c = gatherValues(a, a.textType(), source.Value)
	case interface{ Value(int) []byte }:
		c = gatherValues(a, entry.BytesType, source.Value)
	default:
		return c, false
	}
	return c, c.sound()
}

func gatherValues[T string | []byte](a imported, t entry.Type, value func(int) T) Column {
	c, size := Column{Type: t, Len: a.Len(), Valid: a.valid, Offsets: Alloc[int32](nil, a.Len()+1)}, 0
	for i := range c.Len {
		if !a.isNull(i) {
			size += len(value(i))
		}
		c.Offsets[i+1] = int32(size)
	}
	c.Data = Alloc[byte](nil, checkOffset(size))
	for i := range c.Len {
		if c.Offsets[i] < c.Offsets[i+1] {
			copy(c.Data[c.Offsets[i]:], value(i))
		}
	}
	return c
}

type valueReader func(i int) (entry.Value, error)

func (a imported) reader(source arrow.Array) (entry.Type, valueReader) {
	switch source := source.(type) {
	case interface{ Value(int) string }:
		if a.extension == jsonExtension {
			return entry.JSONType, func(i int) (entry.Value, error) { return checked(entry.JSON("", source.Value(i))) }
		}
		return entry.StringType, func(i int) (entry.Value, error) { return checked(entry.String("", source.Value(i))) }
	case *array.Float16:
		return entry.Float32Type, func(i int) (entry.Value, error) { return ValueOf(source.Value(i).Float32()) }
	case *array.Date64:
		return entry.DateType, func(i int) (entry.Value, error) { return dateOf(time.UnixMilli(int64(source.Value(i))).UTC()) }
	case *array.Time32:
		return entry.TimeType, nanoseconds(source.Value, a.dataType, entry.Time)
	case *array.Time64:
		return entry.TimeType, nanoseconds(source.Value, a.dataType, entry.Time)
	case *array.Duration:
		return entry.DurationType, nanoseconds(source.Value, a.dataType, entry.Duration)
	case *array.Decimal32:
		return a.decimals(func(i int) any { return int32(source.Value(i)) })
	case *array.Decimal64:
		return a.decimals(func(i int) any { return int64(source.Value(i)) })
	case *array.Decimal128:
		return a.decimals(func(i int) any { return source.Value(i).BigInt() })
	case *array.Decimal256:
		return a.decimals(func(i int) any { return source.Value(i).BigInt() })
	}
	return entry.Type{}, nil
}

func nanoseconds[T ~int32 | ~int64](value func(int) T, t arrow.DataType, build func(string, time.Duration) entry.Entry) valueReader {
	unit := t.(arrow.TemporalWithUnit).TimeUnit().Multiplier()
	return func(i int) (entry.Value, error) {
		n := int64(value(i))
		if n > math.MaxInt64/int64(unit) || n < math.MinInt64/int64(unit) {
			return entry.Value{}, fmt.Errorf("%d times %v is out of range for nanoseconds", n, unit)
		}
		return checked(build("", time.Duration(n*int64(unit))))
	}
}

func (a imported) decimals(unscaled func(i int) any) (entry.Type, valueReader) {
	scale := a.dataType.(arrow.DecimalType).GetScale()
	return entry.DecimalType(entry.MaxPrecision, uint8(min(max(scale, 0), entry.MaxPrecision))), func(i int) (entry.Value, error) {
		d, err := entry.ParseDec(fmt.Sprintf("%de%d", unscaled(i), -scale))
		return entry.Decimal("", d).Value, err
	}
}
