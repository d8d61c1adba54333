// Package cast converts columns from one type to another. A value that the new type cannot give
// back is a failure, never rounded or cut short. A float stands for the shortest decimal that spells it.
package cast

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// Column returns c as a column of type to; where that says any, values keep their own types.
// A row that fails is reported with a [*rows.ValueError] that holds its value, and is null.
// With a nil fail it is only null.
func Column(a *rows.Arena, c *rows.Column, to entry.Type, fail rows.Fail) rows.Column {
	switch {
	case to.Kind == entry.KindAny || c.Type.Equal(to):
		return *c
	case c.Type.Kind == entry.KindNull || c.Len == 0:
		return rows.NullColumn(a, to, c.Len)
	}
	j := &job{arena: a, from: c, to: to, report: fail}
	convert := converter(c.Type.Kind, to.Kind)
	if convert == nil {
		convert = refuse
	}
	out := convert(j)
	if out.Type.Kind == entry.KindNull {
		return rows.NullColumn(a, to, c.Len)
	}
	out = kernel.Mask(a, out, c.Valid)
	return kernel.Mask(a, out, j.passed)
}

// Value is [Column] for one value.
func Value(v entry.Value, to entry.Type) (out entry.Value, err error) {
	c := Column(nil, new(rows.ColumnOf(nil, []entry.Value{v})), to, func(_ int, cause error) bool {
		err = cause
		return false
	})
	return c.Value(0), err
}

// Check says why no value of one type can be cast to the other, or returns nil if some can.
func Check(from, to entry.Type) error {
	if err := checkTarget(to); err != nil {
		return err
	}
	if from.Kind == entry.KindNull || to.Kind == entry.KindAny || from.Equal(to) {
		return nil
	}
	if converter(from.Kind, to.Kind) == nil {
		return impossible(from, to)
	}
	return nil
}

func checkTarget(t entry.Type) error {
	switch {
	case t.Kind == entry.KindDecimal && (t.Precision == 0 || t.Precision > entry.MaxPrecision || t.Scale > t.Precision):
		return fmt.Errorf("there is no type %s: the precision is 1 to %d, and at least the scale", t, entry.MaxPrecision)
	case t.Kind.IsTimestamp() && (t.Scale%3 != 0 || t.Scale > entry.Nanos):
		return fmt.Errorf("a timestamp's scale is 0, 3, 6 or 9, not %d", t.Scale)
	}
	_, err := entry.Location(t.Zone)
	for _, field := range t.Fields {
		err = errors.Join(err, checkTarget(field.Type))
	}
	return err
}

func impossible(from, to entry.Type) error {
	if from.Kind.IsSigned() && to.Kind.IsTimestamp() {
		return fmt.Errorf("cannot cast %s to %s; for a count from 1970, use FromEpoch", from, to)
	}
	return fmt.Errorf("cannot cast %s to %s", from, to)
}

// converter returns nil if no value of one kind makes sense as the other.
// What it returns need not mark the nulls of its input, or its failures.
func converter(from, to entry.Kind) func(*job) rows.Column {
	isMoment := func(k entry.Kind) bool { return k == entry.KindDate || k.IsTimestamp() }
	isInteger := func(k entry.Kind) bool { return k.IsSigned() || k.IsUnsigned() }
	switch {
	case from == entry.KindAny:
		return fromMixed
	case to == entry.KindNull:
		return nil
	case from == entry.KindBytes && to == entry.KindString:
		return checkUTF8
	case from.IsBinary() && (to == entry.KindBytes || to == entry.KindString):
		return retype
	case to == entry.KindString:
		return func(j *job) rows.Column { return format.Text(j.arena, j.from) }
	case from == entry.KindString && to.IsNested(), from == entry.KindBytes && to == entry.KindJSON:
		return throughText
	case from == entry.KindString:
		return fromText
	case to == entry.KindJSON:
		return func(j *job) rows.Column { return format.JSON(j.arena, j.from, j.fail) }
	case from == entry.KindJSON:
		return fromJSON
	case from.IsNumber() && to.IsNumber(), from == entry.KindBool && to.IsNumber(), isInteger(from) && to == entry.KindBool:
		return number
	case isMoment(from) && isMoment(to):
		return moment
	case from == entry.KindTime && to == entry.KindDuration, from == entry.KindDuration && to == entry.KindTime:
		return timeOfDay
	case from == entry.KindUUID && to == entry.KindBytes:
		return uuidToBytes
	case from == entry.KindBytes && to == entry.KindUUID:
		return bytesToUUID
	case from.IsNested() && to.IsNested() && (from == entry.KindList) == (to == entry.KindList):
		return nested
	}
	return nil
}

// A job is the cast of one column.
type job struct {
	arena  *rows.Arena
	from   *rows.Column
	to     entry.Type
	report rows.Fail
	passed rows.Bitmap // nil until a row fails
	// misfit is made once, for all the rows that do not fit.
	misfit error
}

// fail fails a row, unless it is null or has failed already.
func (j *job) fail(row int, err error) bool {
	if j.from.IsNull(row) {
		return true
	}
	if j.passed == nil {
		j.passed = rows.NewBitmap(j.arena, j.from.Len, true)
	}
	first := j.passed.Get(row)
	if j.passed.Clear(row); first && j.report != nil {
		v := j.from.Value(row)
		text := v.Text()
		if v.Kind() != entry.KindString {
			text = v.String()
		}
		j.report(row, &rows.ValueError{Text: text, Err: cause(err)})
	}
	return true
}

func cause(err error) error {
	if inner, ok := errors.AsType[*rows.ValueError](err); ok {
		return inner.Err
	}
	return err
}

// via casts a column that holds the job's rows in some other form.
func (j *job) via(c rows.Column, to entry.Type) rows.Column { return Column(j.arena, &c, to, j.fail) }

type unfitError struct{ to entry.Type }

func (e *unfitError) Error() string { return "does not fit in " + e.to.String() }

func (e *unfitError) Unwrap() error { return strconv.ErrRange }

func (j *job) unfit(row int) {
	if j.misfit == nil {
		j.misfit = &unfitError{j.to}
	}
	j.fail(row, j.misfit)
}

// each converts the fixed-width values of c, which holds the job's rows, to type t.
func each[From, To any](j *job, c *rows.Column, t entry.Type, convert func(From) (To, bool)) rows.Column {
	out := rows.Alloc[To](j.arena, c.Len)
	for i, v := range rows.Values[From](c) {
		var ok bool
		if out[i], ok = convert(v); !ok {
			j.unfit(i)
		}
	}
	return rows.FixedColumn(t, out, nil)
}

func refuse(j *job) rows.Column {
	err := impossible(j.from.Type, j.to)
	for i := range j.from.Len {
		j.fail(i, err)
	}
	return rows.Column{}
}

func fromMixed(j *job) rows.Column {
	return kernel.EachVariant(j.arena, j.from, func(variant *rows.Column, at []int32) rows.Column {
		return Column(j.arena, variant, j.to, func(i int, err error) bool { return j.fail(int(at[i]), err) })
	})
}

func retype(j *job) rows.Column {
	out := *j.from
	out.Type = j.to
	return out
}

func checkUTF8(j *job) rows.Column {
	for i := range j.from.Len {
		if !utf8.Valid(j.from.Bytes(i)) {
			j.fail(i, errors.New("not UTF-8 text"))
		}
	}
	return retype(j)
}

func fromText(j *job) rows.Column {
	if j.to.Kind == entry.KindJSON {
		if out, ok := jsonread.Compact(j.arena, j.from); ok {
			return out
		}
	}
	if j.report == nil {
		return parse.Column(j.arena, j.from, j.to, nil)
	}
	return parse.Column(j.arena, j.from, j.to, j.fail)
}

func throughText(j *job) rows.Column {
	return j.via(j.via(j.via(*j.from, entry.StringType), entry.JSONType), j.to)
}

func uuidToBytes(j *job) rows.Column {
	out := kernel.NewText(j.arena, j.from.Len, 16*j.from.Len)
	for _, id := range rows.Values[[16]byte](j.from) {
		out.Data = append(out.Data, id[:]...)
		out.End()
	}
	return out.Column(j.to)
}

func bytesToUUID(j *job) rows.Column {
	out := rows.Alloc[[16]byte](j.arena, j.from.Len)
	for i := range out {
		if b := j.from.Bytes(i); copy(out[i][:], b) != 16 || len(b) != 16 {
			j.unfit(i)
		}
	}
	return rows.FixedColumn(j.to, out, nil)
}
