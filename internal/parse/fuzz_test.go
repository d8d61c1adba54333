package parse_test

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
)

func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		"-9223372036854775808", "+007", "0.30000000000000004", "1.7976931348623157e308", "5e-324", "-12.50", "99999999999999999999.5", "-Inf", "TRUE",
		"2024-02-29", "23:59", "12:00:00.5", "0000-01-01 00:00", "2024-02-29T12:00:00.123456789+05:30", "1969-12-31T23:59:59Z",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agreeOnNumber(t, text)
		agreeOnMoment(t, text)
		checkColumn(t, []entry.Value{entry.Binary(entry.KindString, text), {}, entry.Binary(entry.KindString, text)})
	})
}

func agreeOnNumber(t *testing.T, text string) {
	whole, err := parse.Value([]byte(text), &entry.Int64Type)
	if want, wantErr := strconv.ParseInt(text, 10, 64); (err == nil) != (wantErr == nil) || err == nil && whole.Int() != want {
		t.Fatalf("%q as an integer: got %v, %v; want %v, %v", text, whole, err, want, wantErr)
	}
	float, err := parse.Value([]byte(text), &entry.Float64Type)
	nearest, wantErr := strconv.ParseFloat(text, 64)
	if strings.ContainsAny(text, "xX_") {
		wantErr = strconv.ErrSyntax // only Go writes those
	}
	if (err == nil) != (wantErr == nil) || err == nil && math.Float64bits(float.Float()) != math.Float64bits(nearest) {
		t.Fatalf("%q as a float: got %v, %v; want %v, %v", text, float, err, nearest, wantErr)
	}
	_, power, _ := strings.Cut(strings.ToLower(text), "e")
	if errors.Is(wantErr, strconv.ErrSyntax) || len(power) > len("-9999") { // a longer one takes package big too long
		return
	}
	written, finite := new(big.Rat).SetString(text)
	same := func(other string) bool {
		back, ok := new(big.Rat).SetString(other)
		return finite && ok && written.Cmp(back) == 0
	}
	if got, ok := parse.ExactFloat([]byte(text)); ok != same(strconv.FormatFloat(nearest, 'e', -1, 64)) || ok && got != nearest {
		t.Fatalf("%q as an exact float: got %v, %v", text, got, ok)
	}
	if got, ok := parse.Number([]byte(text)); ok && !same(got.String()) {
		t.Fatalf("%q as a number: got %v", text, got)
	}
}

// isoMoment is the spellings that ScanMoment takes. Package time judges their values.
var isoMoment = regexp.MustCompile(`^(?:(\d{4}-\d\d-\d\d)(?:[Tt ]` + clock + `(?:[Zz]| ?UTC| ?([+-](?:[01]\d|2[0-3]))(?::?([0-5]\d))?)?)?|` + clock + `)$`)

const clock = `(\d\d:\d\d)(:\d\d(?:\.\d{1,9})?)?`

func agreeOnMoment(t *testing.T, text string) {
	got, ok := parse.ScanMoment([]byte(text))
	part := isoMoment.FindStringSubmatch(text)
	if part == nil {
		if ok {
			t.Fatalf("%q: got %+v", text, got)
		}
		return
	}
	want, err := time.Parse(time.RFC3339Nano, cmp.Or(part[1], "1970-01-01")+"T"+cmp.Or(part[2], part[6], "00:00")+
		cmp.Or(part[3], part[7], ":00")+cmp.Or(part[4], "+00")+":"+cmp.Or(part[5], "00"))
	_, offset := want.Zone()
	if ok != (err == nil) || ok && (int(got.Offset) != offset || got.Seconds-int64(offset) != want.Unix() || int(got.Nanos) != want.Nanosecond()) {
		t.Fatalf("%q: got %+v, %v; want %v, %v", text, got, ok, want, err)
	}
}
