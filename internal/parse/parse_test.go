package parse_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

func decimal(unscaled string, scale uint8) entry.Entry {
	n, _ := new(big.Int).SetString(unscaled, 10)
	return entry.Decimal("", entry.Dec{Unscaled: decimal128.FromBigInt(n), Scale: scale})
}

func TestNumber(t *testing.T) {
	for text, want := range map[string]entry.Entry{
		"0": entry.Int("", 0), "-0": entry.Float("", math.Copysign(0, -1)),
		"-9223372036854775808": entry.Int("", math.MinInt64), "9223372036854775808": decimal("9223372036854775808", 0),
		"2.50": entry.Float("", 2.5), "1e300": entry.Float("", 1e300), "0.30000000000000004": entry.Float("", 0.30000000000000004),
		"0.10000000000000001": decimal("10000000000000001", 17), "-1.2345678901234567891e21": decimal("-1234567890123456789100", 0),
		"1e400": {}, "1e-400": {}, "123456789012345678901234567890123456789": {}, "": {}, "-": {}, ".": {}, "1e": {}, "1_0": {}, "0x1": {},
	} {
		if got, ok := parse.Number([]byte(text)); ok == want.IsNull() || !got.Equal(want.Value) {
			t.Errorf("%q: got %#v, %v", text, got, ok)
		}
	}
}

func TestExactFloatTakesJustWhatComesBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 100_000 {
		f := r.NormFloat64() * math.Pow10(r.IntN(30)-12)
		text := strconv.FormatFloat(f, 'e', []int{-1, 14, 15, 16, 17}[r.IntN(5)], 64)
		nearest, _ := strconv.ParseFloat(text, 64)
		written, _ := new(big.Rat).SetString(text)
		back, _ := new(big.Rat).SetString(strconv.FormatFloat(nearest, 'e', -1, 64))
		if got, ok := parse.ExactFloat([]byte(text)); ok != (written.Cmp(back) == 0) || ok && got != nearest {
			t.Fatalf("%s: got %v, %v", text, got, ok)
		}
	}
}

func TestFieldsReadOnlyFloatsThatComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	texts := make([]entry.Value, 50_000)
	for i := range texts {
		texts[i] = entry.String("", strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(9)), 'f', r.IntN(19)-1, 64)).Value
	}
	c := rows.ColumnOf(nil, texts)
	fields := parse.Fields{Data: c.Data, Bounds: c.Offsets, Len: c.Len, Stride: 1}
	got := fields.Column(nil, entry.Float64Type, func(int) entry.Value { return entry.Value{} })
	for i := range texts {
		if want, exact := parse.ExactFloat(c.Bytes(i)); got.IsNull(i) == exact || exact && got.Value(i).Float() != want {
			t.Fatalf("%s: got %v", c.Text(i), got.Value(i))
		}
	}
}

func TestMomentsAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 20_000 {
		offset := (r.IntN(100) - 50) * 900
		want := time.Unix(r.Int64N(315e9)-62e9, r.Int64N(1e9)).In(time.FixedZone("", offset))
		text := want.Format(time.RFC3339Nano)
		m, ok := parse.ScanMoment([]byte(text))
		if !ok || int(m.Offset) != offset || m.Seconds-int64(offset) != want.Unix() || int(m.Nanos) != want.Nanosecond() {
			t.Fatalf("%s: got %+v, %v", text, m, ok)
		}
	}
}

func TestValue(t *testing.T) {
	noon := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		text string
		to   entry.Type
		want entry.Entry
		err  error
	}{
		{"+007", entry.Int64Type, entry.Int("", 7), nil},
		{"2.5", entry.Int64Type, entry.Entry{}, strconv.ErrSyntax},
		{"128", entry.Int8Type, entry.Entry{}, strconv.ErrRange},
		{"-1", entry.Uint64Type, entry.Entry{}, strconv.ErrRange},
		{"18446744073709551615", entry.Uint64Type, entry.Uint("", uint64(math.MaxUint64)), nil},
		{"0.10000000000000001", entry.Float64Type, entry.Float("", 0.1), nil},
		{"-inf", entry.Float64Type, entry.Float("", math.Inf(-1)), nil},
		{"1e39", entry.Float32Type, entry.Entry{}, strconv.ErrRange},
		{"1.500", entry.DecimalType(3, 2), decimal("150", 2), nil},
		{"1.505", entry.DecimalType(3, 2), entry.Entry{}, strconv.ErrRange},
		{"10", entry.DecimalType(3, 2), entry.Entry{}, strconv.ErrRange},
		{"No", entry.BoolType, entry.Bool("", false), nil},
		{"2024-02-29", entry.DateType, entry.Date("", noon), nil},
		{"2023-02-29", entry.DateType, entry.Entry{}, strconv.ErrSyntax},
		{"2024-02-29 12:00", entry.DateType, entry.Entry{}, strconv.ErrRange},
		{"2024-02-29 12:00", entry.DateTimeType(entry.Seconds), entry.DateTime("", noon), nil},
		{"2024-02-29 13:00:00+01", entry.TimestampType(entry.Micros, "UTC"), entry.Timestamp("", noon), nil},
		{"9999-12-31 00:00:00", entry.DateTimeType(entry.Nanos), entry.Entry{}, strconv.ErrRange},
		{"12:00:00.5", entry.TimeType, entry.Time("", 12*time.Hour+time.Second/2), nil},
		{"1h30m", entry.DurationType, entry.Duration("", 90*time.Minute), nil},
		{"23:60:00", entry.TimeType, entry.Entry{}, strconv.ErrSyntax},
		{"24:00:01", entry.TimeType, entry.Entry{}, strconv.ErrSyntax},
		{"12;00:00", entry.TimeType, entry.Entry{}, strconv.ErrSyntax},
		{"{", entry.JSONType, entry.Entry{}, strconv.ErrSyntax},
	} {
		if got, err := parse.Value([]byte(c.text), &c.to); !errors.Is(err, c.err) || !got.Equal(c.want.Value) {
			t.Errorf("%q as %s: got %#v, %v", c.text, c.to, got, err)
		}
	}
}

func TestColumnAgreesWithValue(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	values := make([]entry.Value, 20_000)
	for i := range values {
		text := []byte([]string{
			strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10), fmt.Sprintf("%.*f", r.IntN(9), r.NormFloat64()*100),
			strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(10)), 'f', -1, 64), fmt.Sprintf("%.*f", r.IntN(18), r.NormFloat64()*1000),
			"true", "FALSE", "", "2024-02-29", "1969-12-31T23:59:59.25Z", "2024-02-29 10:00:00",
			time.Unix(r.Int64N(2e5), 0).UTC().Format(time.RFC3339),
		}[r.IntN(11)])
		if len(text) > 0 && r.IntN(3) == 0 {
			text[r.IntN(len(text))] = "0-.+e9: \x00"[r.IntN(9)]
		}
		if r.IntN(20) > 0 {
			values[i] = entry.String("", string(text)).Value
		}
	}
	checkColumn(t, values)
}

// checkColumn reads texts as a column of each type, and one by one.
func checkColumn(t *testing.T, values []entry.Value) {
	text := rows.ColumnOf(nil, values)
	for _, to := range []entry.Type{
		entry.Int64Type, entry.Int16Type, entry.Float64Type, entry.Float32Type, entry.BoolType, entry.DecimalType(20, 4),
		entry.DateType, entry.DateTimeType(entry.Micros), entry.TimestampType(entry.Millis, "UTC"), entry.JSONType,
	} {
		failed := map[int]bool{}
		got := parse.Column(new(rows.Arena), &text, to, func(row int, _ error) bool { failed[row] = true; return true })
		for i, v := range values {
			want, err := parse.Value([]byte(v.Text()), &to)
			if !got.Value(i).Equal(want) || failed[i] != (err != nil && !v.IsNull()) {
				t.Fatalf("%q as %s: got %#v, want %#v, %v", v.Text(), to, got.Value(i), want, err)
			}
		}
	}
}
