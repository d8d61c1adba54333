package postgres

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// appendText appends the text from which the server reads a value of type t, which is not a scalar.
func appendText(dst []byte, v entry.Value, t pgType) (_ []byte, err error) {
	switch kind := v.Kind(); {
	case t.element != 0 && isSequence(v):
		return appendArray(dst, v, t.parts[0])
	case !t.readsTextOf(kind):
		return dst, fmt.Errorf("a value of type %s has no meaning there: give it as text", kind)
	case kind == entry.KindBytes:
		if v, err = cast.Value(v, entry.StringType); err != nil {
			return dst, err
		}
	case kind == entry.KindDuration && t.oid == pgtype.IntervalOID:
		return fmt.Appendf(dst, "%d microseconds", v.Duration().Microseconds()), roundedIf(v.Duration()%(time.Duration(t.tick())*time.Microsecond) != 0)
	}
	text := v.String()
	return append(dst, text...), checkText(text, t)
}

// readsTextOf reports whether the text of a kind of value means the same to type t. To the server,
// the number 5 is also five seconds or the network 5.0.0.0/8, and the list [1,2] a range.
func (t pgType) readsTextOf(kind entry.Kind) bool {
	switch t.category {
	case categoryTimespan:
		return kind == entry.KindString || kind == entry.KindDuration || kind == entry.KindTime
	case categoryArray, categoryComposite, categoryRange, categoryShape, categoryMoment, categoryNetwork:
		return kind == entry.KindString
	}
	return true
}

func isSequence(v entry.Value) bool {
	return v.Kind() == entry.KindList || v.Kind() == entry.KindJSON && rawjson.IsArray(v.Text())
}

var itemEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func appendArray(dst []byte, sequence entry.Value, element pgType) (_ []byte, err error) {
	ofJSON := scalars[element.oid].holder.Kind == entry.KindJSON
	dst = append(dst, '{')
	for i, item := range itemsOf(sequence, ofJSON) {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch {
		case item.IsNull():
			dst = append(dst, "NULL"...)
		case isSequence(item) && !ofJSON && element.element == 0:
			if len(itemsOf(item, false)) == 0 {
				return dst, errors.New("an array cannot hold an empty one")
			}
			dst, err = appendArray(dst, item, element)
		default:
			var text string
			text, err = itemText(item, element)
			dst = append(append(append(dst, '"'), itemEscapes.Replace(text)...), '"')
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

// itemText converts an array's item by the rules for a column of documents.
func itemText(item entry.Value, t pgType) (_ string, err error) {
	s, isScalar := scalars[t.oid]
	if !isScalar {
		text, err := appendText(nil, item, t)
		return string(text), err
	}
	var held entry.Value
	if s.holder.Kind == entry.KindJSON {
		json := format.JSON(nil, new(rows.ColumnOf(nil, []entry.Value{item})), func(_ int, cause error) bool {
			err = cause
			return false
		})
		held = json.Value(0)
	} else if held, err = cast.Value(item, s.holder); err == nil {
		err = checkValue(item, t)
	}
	switch {
	case err != nil:
		return "", err
	case held.IsNull():
		return "", errors.New("it would become null")
	case held.Kind() == entry.KindBytes:
		return `\x` + hex.EncodeToString([]byte(held.Text())), nil
	case held.Kind().IsFloat():
		return held.String(), nil
	}
	return held.String(), checkText(held.String(), t)
}

// itemsOf returns the items of a list or of a JSON array. Those of the latter are text, unless
// they are arrays themselves or are to stay JSON.
func itemsOf(sequence entry.Value, keepJSON bool) (items []entry.Value) {
	if sequence.Kind() == entry.KindList {
		return sequence.Items()
	}
	for raw := range rawjson.Items(sequence.Text()) {
		item := entry.Binary(entry.KindJSON, raw)
		if !keepJSON && !rawjson.IsArray(raw) {
			if item = unquoted(item); item.Kind() == entry.KindJSON {
				item = entry.Binary(entry.KindString, raw)
			}
		}
		items = append(items, item)
	}
	return items
}

// unquoted returns a JSON string as its text and JSON's null as null, and any other value as it is.
func unquoted(v entry.Value) entry.Value {
	switch {
	case v.Kind() != entry.KindJSON:
	case v.Text() == "null":
		return entry.Value{}
	case v.Text()[0] == '"':
		if text, err := jsontext.AppendUnquote(nil, v.Text()); err == nil {
			return entry.Binary(entry.KindString, string(text))
		}
	}
	return v
}
