package postgres

import (
	"bytes"
	"encoding/json"
	"math"
	"math/big"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
)

var fuzzedTypes = []pgType{
	{oid: pgtype.BoolOID}, {oid: pgtype.Int2OID}, {oid: pgtype.Int8OID}, {oid: pgtype.UUIDOID}, {oid: pgtype.TextOID},
	{oid: pgtype.JSONOID}, {oid: pgtype.JSONBOID}, {oid: pgtype.DateOID}, {oid: pgtype.TimeOID}, {oid: pgtype.TimestamptzOID},
	{oid: pgtype.NumericOID, mod: -1}, {oid: pgtype.NumericOID, mod: 30<<16 + 6 + modHeader},
	{oid: pgtype.Int4ArrayOID, element: pgtype.Int4OID}, {oid: pgtype.TextArrayOID, element: pgtype.TextOID},
}

// FuzzDecode reads any bytes as a value that the server sent, and compares with what pgx makes of them.
func FuzzDecode(f *testing.F) {
	types := pgtype.NewMap()
	for k, text := range []string{
		"t", "-7", "9007199254740993", "00000000-0000-0000-0000-000000000001", "é", `{"a": [1, " \" "]}`, `[ 1 ]`, "2024-02-29", "23:59:59.5",
		"2024-02-29 01:02:03+00", "-12345678901234567890.000123", "0.25", "{1,NULL,3}", `{a,"",NULL}`,
	} {
		oid := fuzzedTypes[k].oid
		var value any = text
		if t, _ := types.TypeForOID(oid); oid != pgtype.JSONOID && oid != pgtype.JSONBOID {
			var err error
			value, err = t.Codec.DecodeValue(types, oid, pgtype.TextFormatCode, []byte(text))
			expect.Is(f, err, nil)
		}
		raw, err := types.Encode(oid, pgtype.BinaryFormatCode, value, nil)
		expect.Is(f, err, nil)
		f.Add(raw, uint8(k), false)
	}
	f.Add([]byte("\x00\x00\x00\x01\x00\x00"), uint8(11), false) // a number with no scale
	f.Fuzz(func(t *testing.T, raw []byte, k uint8, odd bool) {
		r := readingOf(column{"v", fuzzedTypes[int(k)%len(fuzzedTypes)]}, odd)
		b := block{cells: cells{data: appendCells(nil, [][]byte{raw}), starts: []int32{0}}, readings: []reading{r}}
		testformat.Frugal(t, func() {
			if decoded, err := b.Decode(); err == nil && raw != nil && r.format == pgtype.BinaryFormatCode {
				agreeWithPgx(t, types, r, raw, decoded.Chunks[0].Column(0).Value(0))
			}
		})
	})
}

func agreeWithPgx(t *testing.T, types *pgtype.Map, r reading, raw []byte, got entry.Value) {
	scan := func(into any) bool { return types.Scan(r.oid, pgtype.BinaryFormatCode, raw, into) == nil }
	switch r.oid {
	case pgtype.Int2OID, pgtype.Int8OID:
		if want := new(int64); scan(want) {
			expect.Equal(t, got.Int(), *want)
		}
	case pgtype.DateOID:
		if want := new(pgtype.Date); scan(want) && got.Kind() == entry.KindDate {
			expect.Equal(t, got.Time().Unix(), want.Time.Unix())
		}
	case pgtype.TimestamptzOID:
		if want := new(pgtype.Timestamptz); scan(want) && got.Kind() == entry.KindTimestamp {
			expect.Equal(t, got.Time().Unix(), want.Time.Unix())
		}
	case pgtype.JSONOID:
		if want := new(bytes.Buffer); json.Compact(want, raw) == nil {
			expect.Equal(t, got.Text(), want.String())
		}
	case pgtype.NumericOID:
		if want := new(pgtype.Numeric); isSent(raw) && scan(want) {
			text, err := want.MarshalJSON()
			expect.Is(t, err, nil)
			spelt := got.Text()
			if got.Kind() == entry.KindDecimal {
				spelt = got.String()
			}
			ours, _ := new(big.Rat).SetString(spelt)
			theirs, _ := new(big.Rat).SetString(string(text))
			expect.Equal(t, ours.RatString(), theirs.RatString())
		}
	case pgtype.Int4ArrayOID:
		if want := new([]pgtype.Int4); len(got.Items()) > 0 && scan(want) {
			for i, item := range got.Items() {
				expect.Equal(t, pgtype.Int4{Int32: int32(item.Int()), Valid: !item.IsNull()}, (*want)[i])
			}
		}
	}
}

// isSent reports whether a server could send n as a finite number, of a size that is quick to compare.
func isSent(n numeric) bool {
	if n.sign()&^signNegative != 0 || max(n.weight(), -n.weight(), n.scale()) > 200 || n.groups() > 0 && n.group(0) == 0 {
		return false
	}
	for i := range n.groups() {
		hidden := 4*(i-n.weight()) - n.scale() // digits past the scale
		if n.group(i) > 9999 || hidden > 0 && n.group(i)%int64(math.Pow10(min(hidden, 4))) != 0 {
			return false
		}
	}
	return true
}
