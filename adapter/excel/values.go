package excel

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/parse"
)

// add takes a cell's value as it is stored.
func (g *grid) add(c cell, value []byte, style int, typ []byte) error {
	ok := true
	switch string(typ) {
	case "str", "inlineStr":
		c.bits = g.texts.add(value)
		c.kind = textKind(value)
	case "e":
		c.kind, c.bits = isError, g.texts.add(value)
	default:
		if value = bytes.TrimSpace(value); len(value) == 0 {
			return nil
		}
		ok = g.readScalar(&c, value, style, typ)
	}
	if !ok {
		return fmt.Errorf("the workbook is damaged: %.40q is no value of the type %q", value, cmp.Or(string(typ), "n"))
	}
	g.cells, g.filled = append(g.cells, c), true
	return nil
}

func textKind(text []byte) kind {
	if csvread.IsNullWord(text) {
		return isNullWord
	}
	return isText
}

func (g *grid) readScalar(c *cell, value []byte, style int, typ []byte) bool {
	switch string(typ) {
	case "", "n":
		return g.readNumber(c, value, style)
	case "s":
		i, ok := smallNumber(value)
		if !ok || i >= len(g.book.strings.ends) {
			return false
		}
		c.kind, c.shared, c.bits = textKind(g.book.strings.at(uint64(i))), true, uint64(i)
		return true
	case "b":
		v, err := parse.Value(value, &entry.BoolType)
		c.bits, _ = v.Bits()
		c.kind = isBool
		return err == nil
	case "d":
		g.readISO(c, value)
		return true
	}
	return false
}

func (g *grid) readNumber(c *cell, value []byte, style int) bool {
	var n parse.Numeral
	if !n.Scan(value) {
		_, ok := parse.NonFinite(value) // some programs write these, although Excel has none
		c.kind, c.bits = isText, g.texts.add(value)
		return ok
	}
	format := asNumber
	if style < len(g.book.formats) {
		format = g.book.formats[style]
	}
	if format == asCode {
		format, g.padded = asNumber, true
	}
	whole, isWhole := n.Int()
	if isWhole = isWhole && n.IsInteger(); isWhole && format == asNumber && len(value) <= 15 {
		c.kind, c.bits = isInt, uint64(whole)
		return true
	}
	f, exact := n.ExactFloat()
	if !exact {
		var err error
		if f, err = strconv.ParseFloat(string(value), 64); err != nil {
			return false
		}
	}
	if format != asNumber {
		if k, bits, ok := g.book.moment(f, format); ok {
			c.kind, c.bits = k, uint64(bits)
			return true
		}
	}
	switch {
	case isWhole && exact:
		c.kind, c.bits = isInt, uint64(whole)
	case isWhole:
		c.kind, c.bits = isLongInt, uint64(whole)
	case n.IsInteger() && !exact:
		c.kind, c.bits = isText, g.texts.add(value)
	case f == math.Trunc(f) && math.Abs(f) < 1e15 && math.Float64bits(f) != 1<<63: // to a spreadsheet 1.0 is 1
		c.kind, c.bits = isInt, uint64(int64(f))
	default:
		c.kind, c.bits = isFloat, math.Float64bits(f)
	}
	return true
}

// readISO reads a date as strict workbooks store it. What is not plainly one stays text.
func (g *grid) readISO(c *cell, value []byte) {
	for _, k := range []kind{isDate, isTime, isDateTime} {
		if v, err := parse.Value(bytes.TrimSuffix(value, []byte("Z")), &kindTypes[k]); err == nil && (k != isDate || len(value) == len(time.DateOnly)) {
			c.kind = k
			c.bits, _ = v.Bits()
			return
		}
	}
	c.kind, c.bits = isText, g.texts.add(value)
}

func (g *grid) text(c *cell) []byte {
	if c.shared {
		return g.book.strings.at(c.bits)
	}
	return g.texts.at(c.bits)
}

func (g *grid) valueOf(c *cell) entry.Value {
	if c.kind.hasText() {
		return entry.Binary(entry.KindString, string(g.text(c)))
	}
	return entry.Fixed(&kindTypes[c.kind], c.bits, 0)
}

// spelling returns a cell as text.
func (g *grid) spelling(c *cell) []byte {
	if c.kind.hasText() {
		return g.text(c)
	}
	return []byte(g.valueOf(c).String())
}
