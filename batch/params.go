package batch

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Params are a job's parameters: strings, integers, floats, booleans and times. Their names, types
// and values identify an instance. They are stored in the repository, so keep secrets out of them.
//
// A getter fails the step if the parameter is missing or of another type, as those of an
// [ExecutionContext] do.
type Params map[string]any

type nonIdentifying struct{ value any }

// NonIdentifying marks a parameter's value as no part of the instance's identity, so that a
// restart may change it.
func NonIdentifying(value any) any { return nonIdentifying{value} }

// String returns a string parameter.
func (p Params) String(name string) string { return param[string](p, name) }

// Int returns a parameter of any integer type.
func (p Params) Int(name string) int64 { return param[int64](p, name) }

// Float returns a float parameter.
func (p Params) Float(name string) float64 { return param[float64](p, name) }

// Bool returns a boolean parameter.
func (p Params) Bool(name string) bool { return param[bool](p, name) }

// Time returns a time parameter, in UTC.
func (p Params) Time(name string) time.Time { return param[time.Time](p, name) }

func param[T any](p Params, name string) T {
	plain, _ := plainParam(p[name])
	value, ok := plain.(T)
	if !ok {
		panic(&KeyError{Key: name, in: "job's parameters", want: fmt.Sprintf("%T", value)})
	}
	return value
}

// plainParam returns value as one of the five stored types, or else nil.
func plainParam(value any) (plain any, identifying bool) {
	if marked, ok := value.(nonIdentifying); ok {
		plain, _ = plainParam(marked.value)
		return plain, false
	}
	if t, ok := value.(time.Time); ok && t.UTC().Year() >= 0 && t.UTC().Year() <= 9999 {
		return t.UTC(), true
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.String:
		plain = v.String()
	case v.Kind() == reflect.Bool:
		plain = v.Bool()
	case v.CanInt():
		plain = v.Int()
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		plain = int64(v.Uint())
	case v.CanFloat():
		plain = v.Float()
	}
	return plain, true
}

const nonIdentifyingMark = "~"

// encode gives each value as "type:text", and a hash of the identifying ones.
func (p Params) encode() (encoded ExecutionContext, key string, err error) {
	var identity []byte
	for _, name := range slices.Sorted(maps.Keys(p)) {
		var text string
		plain, identifying := plainParam(p[name])
		switch v := plain.(type) {
		case nil:
			return encoded, "", fmt.Errorf("parameter %q: cannot store this %T: use a string, int64, float, bool or time", name, p[name])
		case time.Time:
			text = "time:" + v.Format(time.RFC3339Nano)
		default:
			text = fmt.Sprintf("%T:%v", v, v)
		}
		if identifying {
			identity = fmt.Appendf(identity, "%d:%s%d:%s", len(name), name, len(text), text)
		} else {
			text = nonIdentifyingMark + text
		}
		encoded.SetString(name, text)
	}
	sum := sha256.Sum256(identity)
	return encoded, hex.EncodeToString(sum[:]), nil
}

func decodeParams(encoded ExecutionContext) (Params, error) {
	p := Params{}
	for _, s := range encoded.slots {
		typed, marked := strings.CutPrefix(s.value, nonIdentifyingMark)
		var err error
		switch kind, text, _ := strings.Cut(typed, ":"); kind {
		case "string":
			p[s.key] = text
		case "int64":
			p[s.key], err = strconv.ParseInt(text, 10, 64)
		case "float64":
			p[s.key], err = strconv.ParseFloat(text, 64)
		case "bool":
			p[s.key], err = strconv.ParseBool(text)
		case "time":
			p[s.key], err = time.Parse(time.RFC3339Nano, text)
		default:
			err = fmt.Errorf("type %q: %w", kind, ErrNewerFormat)
		}
		if err != nil {
			return nil, fmt.Errorf("stored parameter %q: %w", s.key, err)
		}
		if marked {
			p[s.key] = NonIdentifying(p[s.key])
		}
	}
	return p, nil
}
