package postgres

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/rawjson"
)

// appendText appends the text from which the server reads a value of type t.
func appendText(dst []byte, v entry.Value, t pgType) ([]byte, error) {
	switch kind := v.Kind(); {
	case t.element != 0 && isSequence(v):
		return appendArray(dst, v, t.parts[0].oid)
	case kind == entry.KindBytes:
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Text())), nil
	case (kind == entry.KindDuration || kind == entry.KindTime) && v.Duration()%time.Microsecond != 0:
		return dst, errRounded
	case kind == entry.KindDuration:
		return fmt.Appendf(dst, "%d microseconds", v.Duration().Microseconds()), nil
	case (t.oid == pgtype.IntervalOID || t.oid == pgtype.TimetzOID) && belowMicros.MatchString(v.String()):
		return dst, errRounded
	}
	return append(dst, v.String()...), nil
}

// belowMicros finds a fraction that goes past microseconds, which the server would round.
var belowMicros = regexp.MustCompile(`(?i)\.(\d{6}0*[1-9]|\d{3}0*[1-9]\d*\s*(ms|millis)|0*[1-9]\d*\s*(us|micros))`)

func isSequence(v entry.Value) bool {
	return v.Kind() == entry.KindList || v.Kind() == entry.KindJSON && rawjson.IsArray(v.Text())
}

var itemEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArray(dst []byte, sequence entry.Value, element uint32) (_ []byte, err error) {
	s, isScalar := scalars[element]
	ofJSON := s.holder.Kind == entry.KindJSON
	dst = append(dst, '{')
	for i, item := range itemsOf(sequence, ofJSON) {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case item.IsNull():
			dst = append(dst, "NULL"...)
		case isSequence(item) && !ofJSON:
			dst, err = appendArray(dst, item, element)
		default:
			if isScalar { // the server would round where this refuses
				item, err = cast.Value(item, s.holder)
			}
			var text []byte
			if err == nil {
				text, err = appendText(nil, item, pgType{oid: element})
			}
			dst = append(append(append(dst, '"'), itemEscapes.Replace(string(text))...), '"')
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

// itemsOf returns the items of a list or of a JSON array. Those of the latter are text, unless
// they are arrays themselves or are to stay JSON.
func itemsOf(sequence entry.Value, keepJSON bool) (items []entry.Value) {
	if sequence.Kind() == entry.KindList {
		return sequence.Items()
	}
	for raw := range rawjson.Items(sequence.Text()) {
		item := entry.Binary(entry.KindString, raw)
		switch {
		case keepJSON || rawjson.IsArray(raw):
			item = entry.Binary(entry.KindJSON, raw)
		case raw == "null":
			item = entry.Value{}
		case raw[0] == '"':
			if text, err := jsontext.AppendUnquote(nil, raw); err == nil {
				item = entry.Binary(entry.KindString, string(text))
			}
		}
		items = append(items, item)
	}
	return items
}
