package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
)

// This file finds the values that a cast or the server would take, and change.

var (
	errRounded    = errors.New("it would be rounded or cut short")
	errZoneLost   = errors.New("its zone would be lost: cast it to a datetime first")
	errOffsetLost = errors.New("its offset would be lost: cast it to a timestamp in the zone that is meant, and that to a datetime")
	errNoZone     = errors.New("it has no zone, and the server's is not UTC: cast it to a timestamp in the zone that is meant")
	errNoOffset   = errors.New("it needs an offset from UTC")
	errKeyTwice   = errors.New("an object has a key twice, and jsonb would keep only the last")
	errUnsigned   = errors.New("it must be a whole number without a sign or leading zeros")
)

const (
	moneyOID     = 790
	oidVectorOID = 30
)

// doubts reports whether values of a kind need [checkValue] after a cast to the holder of scalar t.
func doubts(kind entry.Kind, t pgType) bool {
	switch t.oid {
	case pgtype.Float4OID, pgtype.Float8OID:
		return kind == entry.KindString
	case pgtype.DateOID, pgtype.TimestampOID:
		return kind == entry.KindString || kind == entry.KindTimestamp
	case pgtype.TimestamptzOID:
		return t.localZone && kind != entry.KindTimestamp && kind != entry.KindNull
	}
	return false
}

// checkValue says how the cast of v to the holder of scalar t has changed it, if it has.
func checkValue(v entry.Value, t pgType) error {
	switch {
	case !doubts(v.Kind(), t):
		return nil
	case v.Kind() == entry.KindString:
		return checkText(v.Text(), t)
	}
	return checkZone(v.Kind() == entry.KindTimestamp, t)
}

func checkZone(zoned bool, t pgType) error {
	switch keeps := t.oid == pgtype.TimestamptzOID || t.oid == pgtype.TimetzOID; {
	case zoned && !keeps:
		return errZoneLost
	case !zoned && t.oid == pgtype.TimetzOID:
		return errNoOffset
	case !zoned && keeps && t.localZone:
		return errNoZone
	}
	return nil
}

// checkText says how the server would change a value that it reads from text. Most text that is no
// value of the type at all is left for the server to refuse.
func checkText(text string, t pgType) error {
	switch t.oid {
	case pgtype.Float4OID:
		return checkFloat(text, 32)
	case pgtype.Float8OID:
		return checkFloat(text, 64)
	case pgtype.NumericOID:
		_, err := appendNumeric(nil, []byte(strings.TrimSpace(text)), t.maxScale())
		return err
	case moneyOID:
		return checkMoney(text, t)
	case pgtype.DateOID, pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return checkMoment(strings.TrimSpace(text), t)
	case pgtype.IntervalOID:
		return roundedIf(inexactInterval.MatchString(text) || t.roundsFraction(text))
	case pgtype.VarcharOID, pgtype.BPCharOID:
		return roundedIf(utf8.RuneCountInString(text) > t.maxLength())
	case pgtype.NameOID:
		return roundedIf(len(text) > longestName)
	case pgtype.QCharOID:
		return roundedIf(!oneByte.MatchString(text))
	case pgtype.OIDOID, pgtype.XIDOID, pgtype.CIDOID:
		return checkUnsigned(32, strings.TrimSpace(text))
	case oidVectorOID:
		return checkUnsigned(32, strings.Fields(text)...)
	case pgtype.XID8OID:
		return checkUnsigned(64, strings.TrimSpace(text))
	case pgtype.JSONBOID:
		return checkKeys([]byte(text))
	}
	return checkParts(text, t)
}

var (
	oneByte = regexp.MustCompile(`^(?:[\x00-\x7f]?|\\[0-3][0-7]{2})$`)
	// inexactInterval finds a fraction of a microsecond, or of a month or more, which has no fixed length.
	inexactInterval = regexp.MustCompile(`(?i)\.(\d{6}0*[1-9]|\d{3}0*[1-9]\d*\s*(ms|millis)|0*[1-9]\d*\s*(us|micros|y|mon|dec|c|mils?\b|millen))` +
		`|^\s*P[^T]*\.0*[1-9]\d*M`)
)

func roundedIf(rounded bool) error {
	if rounded {
		return errRounded
	}
	return nil
}

const decimalDigits = "0123456789"

// decimals counts the digits of the last fraction in a text, without the zeros at its end.
func decimals(text string) int {
	point := strings.LastIndexByte(text, '.')
	if point < 0 {
		return 0
	}
	rest := text[point+1:]
	return len(strings.TrimRight(rest[:len(rest)-len(strings.TrimLeft(rest, decimalDigits))], "0"))
}

func checkMoney(text string, t pgType) error {
	if !strings.ContainsAny(text, decimalDigits) { // the server would read zero
		return errNotNumber
	}
	groupsByPoints := strings.LastIndexByte(text, ',') > strings.LastIndexByte(text, '.')
	return roundedIf(!groupsByPoints && decimals(text) > int(t.mod))
}

func (t pgType) roundsFraction(seconds string) bool {
	return math.Pow10(entry.Micros-decimals(seconds)) < float64(t.tick())
}

func checkMoment(text string, t pgType) error {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		if !strings.ContainsAny(text, decimalDigits) { // such as infinity
			return nil
		}
		return checkZone(strings.HasSuffix(text, "Z"), t)
	}
	day := strings.TrimRight(text[:colon], decimalDigits)
	rest := strings.TrimLeft(text[colon:], decimalDigits+":.")
	clock := text[len(day) : len(text)-len(rest)]
	switch {
	case t.oid == pgtype.DateOID && strings.Trim(clock, "0:.") != "",
		day != "" && (t.oid == pgtype.TimeOID || t.oid == pgtype.TimetzOID),
		t.roundsFraction(clock):
		return errRounded
	}
	return checkZone(slices.ContainsFunc(strings.Fields(rest), func(word string) bool {
		return !slices.Contains([]string{"AM", "PM", "BC", "AD"}, strings.ToUpper(word))
	}), t)
}

// checkFloat takes a number that is exactly a float, or is how a float is spelt.
func checkFloat(text string, bits int) error {
	text = strings.TrimSpace(text)
	given, power, ok := significand(text)
	if _, word := numericWords[strings.ToLower(text)]; word {
		return nil
	}
	f, err := strconv.ParseFloat(text, bits)
	if !ok || err != nil {
		return fmt.Errorf("not a number that a float holds: %w", strconv.ErrSyntax)
	}
	spells := func(places int) bool {
		own, ownPower, _ := significand(strconv.FormatFloat(f, 'e', places, bits))
		return bytes.Equal(own, given) && (ownPower == power || len(own) == 0)
	}
	const shortest, every = -1, 767
	if !strings.ContainsAny(text, ".eE") { // a whole number must stay that very number
		return roundedIf(!spells(every))
	}
	// The server spells some floats that are whole numbers with more digits than the fewest.
	return roundedIf(!spells(shortest) && !spells(every) && (f != math.Trunc(f) || !strings.Contains(text, "e+") || !spells(len(given)-1)))
}

// significand returns a number's digits without zeros at either end, and how many precede the point.
func significand(text string) (digits []byte, power int, ok bool) {
	digits, scale, ok := scanNumber(nil, []byte(text))
	return bytes.TrimRight(digits, "\x00"), len(digits) - scale, ok
}

// checkUnsigned refuses what the server would wrap around, or read as octal.
func checkUnsigned(bits int, texts ...string) error {
	for _, text := range texts {
		if n, err := strconv.ParseUint(text, 10, bits); err != nil || strconv.FormatUint(n, 10) != text {
			return errUnsigned
		}
	}
	return nil
}

func checkKeys(json []byte) error {
	if bytes.Count(json, []byte{':'}) > 1 && !jsontext.Value(json).IsValid() && jsontext.Value(json).IsValid(jsontext.AllowDuplicateNames(true)) {
		return errKeyTwice
	}
	return nil
}
