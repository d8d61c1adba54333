package csvread

import (
	"bytes"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
)

// A trait is something that one or more of a column's values showed. The numbers are stored.
type trait uint32

const (
	isText trait = 1 << iota // nothing else matters
	isBool
	isNumber
	isDate
	isTime
	isDateTime
	isTimestamp

	fractional   // a point, a signed exponent, NaN or infinity
	bareExponent // as in 0E8, which may as well be a code
	pastInt64
	notFloat   // a float would alter it
	notDecimal // NaN or infinity
	needsNanos
	notNanos // out of their range

	nullWord
	quotedNull
	unquoted // and not null

	respelled // not as package parse reads it
	unsure    // respelled, and might be something other than a number
	sure      // a number in a spelling that nothing else has
	differs   // the other convention reads it as another value

	families = isBool | isNumber | isDate | isTime | isDateTime | isTimestamp
)

// facts are what some values show when they are read by one convention.
type facts struct {
	Traits trait `json:"traits"`
	// Whole and Scale are the most digits before and after the point, and Offset that of every timestamp.
	Whole  uint8 `json:"whole,omitempty"`
	Scale  uint8 `json:"scale,omitempty"`
	Offset int32 `json:"offset,omitempty"`
}

var textFacts = facts{Traits: isText}

func (f facts) has(all trait) bool { return f.Traits&all == all }

// join gives the same result in whatever order values meet.
func (f facts) join(g facts) facts {
	both := facts{f.Traits | g.Traits, max(f.Whole, g.Whole), max(f.Scale, g.Scale), f.Offset | g.Offset}
	family := both.Traits & families
	if both.has(isText) || family&(family-1) != 0 || both.has(quotedNull|unquoted) || both.has(needsNanos|notNanos) ||
		f.has(isTimestamp) && g.has(isTimestamp) && f.Offset != g.Offset {
		return textFacts
	}
	return both
}

// factsOf reads a plainly written value.
func factsOf(text []byte) facts {
	var n parse.Numeral
	if n.Scan(text) {
		return numberFacts(&n, text)
	}
	if m, ok := parse.ScanMoment(text); ok {
		return momentFacts(m)
	}
	if _, ok := parse.Bool(text); ok {
		return facts{Traits: isBool}
	}
	if _, ok := parse.NonFinite(text); ok && string(text) != "Nan" { // who is a person
		return facts{Traits: isNumber | fractional | notDecimal}
	}
	return textFacts
}

func numberFacts(n *parse.Numeral, text []byte) facts {
	if n.Plus || n.Padded() {
		return textFacts
	}
	const tooMany = entry.MaxPrecision + 1
	f := facts{Traits: isNumber, Whole: uint8(min(n.WholeDigits(), tooMany)), Scale: uint8(min(n.Scale(), tooMany))}
	switch _, fits := n.Int(); {
	case n.Point || n.Exponent && bytes.ContainsAny(text[1:], "+-"):
		f.Traits |= fractional
	case n.Exponent:
		f.Traits |= bareExponent
	case !fits:
		f.Traits |= pastInt64
	}
	if _, exact := n.ExactFloat(); !exact {
		f.Traits |= notFloat
	}
	return f
}

func momentFacts(m parse.Moment) facts {
	f := facts{Traits: isDateTime, Offset: m.Offset}
	switch m.Kind {
	case entry.KindDate:
		return facts{Traits: isDate}
	case entry.KindTime:
		return facts{Traits: isTime}
	case entry.KindTimestamp:
		f.Traits = isTimestamp
	}
	if _, ok := m.Ticks(entry.Micros); !ok {
		f.Traits |= needsNanos
	}
	if _, ok := m.Ticks(entry.Nanos); !ok {
		f.Traits |= notNanos
	}
	return f
}

// narrowest returns the type that holds every value unchanged.
func (f facts) narrowest() entry.Type {
	scale := uint8(entry.Micros)
	if f.has(needsNanos) {
		scale = entry.Nanos
	}
	switch f.Traits & families {
	case isBool:
		return entry.BoolType
	case isNumber:
		return f.numberType()
	case isDate:
		return entry.DateType
	case isTime:
		return entry.TimeType
	case isDateTime:
		return entry.DateTimeType(scale)
	case isTimestamp:
		return entry.TimestampType(scale, parse.Zone(f.Offset))
	}
	if f.Traits == 0 {
		return entry.NullType
	}
	return entry.StringType
}

func (f facts) numberType() entry.Type {
	switch {
	case f.has(bareExponent) && !f.has(fractional):
		return entry.StringType
	case f.Traits&(fractional|pastInt64) == 0:
		return entry.Int64Type
	case f.Traits&(notFloat|pastInt64) == 0:
		return entry.Float64Type
	case f.has(notDecimal) || f.Whole+f.Scale > entry.MaxPrecision:
		return entry.StringType
	}
	return entry.DecimalType(entry.MaxPrecision, f.Scale)
}

// Evidence is what a column's values show under each convention. The zero value has seen none.
type Evidence [conventions]facts

// Join returns the evidence of both sets of values.
func (e Evidence) Join(other Evidence) Evidence {
	return Evidence{e[0].join(other[0]), e[1].join(other[1])}
}

// final reports whether the column is text whatever else it holds.
func (e Evidence) final() bool { return e == Evidence{textFacts, textFacts} }

// A reading is how a column's fields become values.
type reading struct {
	to          entry.Type
	convention  convention
	quotedNulls bool // "" is null, and so every value must be quoted
	doubtful    bool // it is text only because its numbers or dates are ambiguous
}

func (r reading) equal(s reading) bool {
	return r.to.Equal(s.to) && r.convention == s.convention && r.quotedNulls == s.quotedNulls
}

// pointInDoubt reports whether the values are all like 1.234, which is another number under a decimal comma.
func (e Evidence) pointInDoubt() bool {
	return e[pointMonthFirst].has(isNumber) && e[commaDayFirst].has(differs)
}

// reading takes 1.234 for a fraction, unless it is among decimal commas.
func (e Evidence) reading(amongCommas bool) reading {
	var r reading
	if e[pointMonthFirst].has(isText) {
		r.convention = commaDayFirst
	}
	f := e[r.convention]
	ambiguous := r.convention == pointMonthFirst && f.has(respelled) && e[commaDayFirst].has(differs)
	if ambiguous || amongCommas && e.pointInDoubt() || f.has(unsure) && !f.has(sure) {
		return reading{to: entry.StringType, doubtful: true}
	}
	if r.to = f.narrowest(); r.to.Kind == entry.KindString {
		return reading{to: r.to}
	}
	r.quotedNulls = f.has(quotedNull)
	return r
}

// IsNullWord reports whether text stands for null in a column that is otherwise not text.
func IsNullWord(text []byte) bool { return isOneOf(parse.NullWords[:], text) }

func isOneOf(words []string, text []byte) bool {
	return slices.ContainsFunc(words, func(word string) bool { return word == string(text) })
}

// evidenceOf returns what one field, which is not empty, shows. It leaves the value in s.plain.
func (s *speller) evidenceOf(field []byte) (e Evidence) {
	text, quoted := s.dialect.value(field)
	if IsNullWord(text) {
		s.plain = [conventions][]byte{}
		if quoted && len(text) == 0 && s.dialect.QuotedNulls {
			return Evidence{}
		} else if quoted {
			return Evidence{{Traits: quotedNull}, {Traits: quotedNull}}
		}
		return Evidence{{Traits: nullWord}, {Traits: nullWord}}
	}
	e = s.read(text)
	for c := range e {
		if !quoted && !e[c].has(isText) {
			e[c].Traits |= unquoted
		}
	}
	return e
}

// observe returns e with the evidence of the fields added, and how many it took to tell.
func (s *speller) observe(e Evidence, fields *parse.Fields) (_ Evidence, read int) {
	var seen patterns
	for ; read < fields.Len && !e.final(); read++ {
		if field := fields.At(read); len(field) > 0 && !seen.repeats(field) {
			e = e.Join(s.evidenceOf(field))
		}
	}
	return e, read
}
