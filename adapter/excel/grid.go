package excel

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/internal/xmlscan"
)

// A cell is a value in a sheet.
type cell struct {
	row    int32 // in its grid
	column int16 // from 0
	kind   kind
	shared bool   // its text is the workbook's, and not the grid's
	bits   uint64 // as in a column, or the number of its text
}

// A grid is the rows of one block of a sheet, less the blank ones.
type grid struct {
	book     *workbook
	cells    []cell  // in order
	numbers  []int32 // of each row in the sheet, from 1
	texts    textList
	formulas bool

	s      xmlscan.Scanner
	value  []byte
	filled bool // the row in hand is not blank
}

// parse reads the rows from number first on, of a block that follows row number before.
// After a failure the grid has the rows before it.
func (g *grid) parse(block []byte, before, first int) (err error) {
	g.cells, g.numbers, g.formulas = g.cells[:0], g.numbers[:0], false
	g.texts = textList{g.texts.data[:0], g.texts.ends[:0]}
	g.s = xmlscan.Scanner{Data: block}
	number := before
	for kind := g.s.Next(); kind != xmlscan.None; kind = g.s.Next() {
		if kind == xmlscan.End || kind == xmlscan.Start && string(xmlscan.Local(g.s.Name)) != "row" {
			return &rowError{number + 1, errMalformed}
		} else if kind != xmlscan.Start {
			continue
		}
		next := rowNumber(g.s.Body, number)
		if next <= number {
			return &rowError{number + 1, errors.New("the workbook is damaged: its rows are out of order")}
		}
		start := len(g.cells)
		number, g.filled = next, false
		if err = g.parseRow(); err == nil && g.filled && number >= first {
			g.numbers = append(g.numbers, int32(number))
		} else if g.cells = g.cells[:start]; err != nil {
			return &rowError{number, err}
		}
	}
	if err := checkEnd(&g.s); err != nil {
		return &rowError{number + 1, err}
	}
	return nil
}

type rowError struct {
	number int
	err    error
}

func (e *rowError) Error() string { return fmt.Sprintf("row %d: %v", e.number, e.err) }
func (e *rowError) Unwrap() error { return e.err }

// rowNumber returns that of a row with these attributes, or 0 if it is malformed.
func rowNumber(attributes []byte, before int) int {
	written := xmlscan.Find(attributes, "r")
	if written == nil {
		return before + 1
	}
	n, _ := smallNumber(written)
	return n
}

func smallNumber(digits []byte) (n int, ok bool) {
	for _, c := range digits {
		if n = 10*n + int(c-'0'); c-'0' > 9 {
			return 0, false
		}
	}
	if len(digits) == 0 || len(digits) > 9 {
		return 0, false
	}
	return n, true
}

func (g *grid) parseRow() error {
	column := -1
	return eachChild(&g.s, func(name []byte) error {
		if string(name) != "c" {
			return skipElement(&g.s)
		}
		// Spreadsheets write an empty cell only for its style. One with no attributes is a null that was written.
		g.filled = g.filled || len(g.s.Body) == 0 && g.s.Empty
		next, style, typ, ok := cellAttributes(g.s.Body, column+1)
		if !ok || next <= column || next >= excelize.MaxColumns {
			return errMalformed
		}
		column = next
		if err := g.parseCell(cell{row: int32(len(g.numbers)), column: int16(column)}, style, typ); err != nil {
			return fmt.Errorf("column %s: %w", letters(column), err)
		}
		return nil
	})
}

func cellAttributes(body []byte, next int) (column, style int, typ []byte, ok bool) {
	column, ok = next, true
	for len(body) > 0 && ok {
		var name, value []byte
		if name, value, body = xmlscan.Attribute(body); name == nil {
			return column, style, typ, len(body) == 0
		}
		switch string(name) {
		case "r":
			column = 0
			for i := 0; i < len(value) && i < 4 && value[i]|0x20-'a' < 26; i++ {
				column = 26*column + int(value[i]|0x20-'a') + 1
			}
			column--
		case "s":
			style, ok = smallNumber(value)
		case "t":
			typ = value
		}
	}
	return column, style, typ, ok
}

func letters(column int) string {
	name, _ := excelize.ColumnNumberToName(column + 1) // columns are checked as they are read
	return name
}

func (g *grid) parseCell(c cell, style int, typ []byte) (err error) {
	if value, ok := cutPlain(&g.s, "<v>", "</v></c>"); ok && len(value) > 0 && isPlain(value) {
		return g.add(c, value, style, typ)
	} else if ok {
		if g.value, err = appendCharacters(g.value[:0], value, xmlscan.Text); err != nil {
			return err
		}
		return g.add(c, g.value, style, typ)
	}
	var formula, cached, inline bool
	g.value = g.value[:0]
	err = eachChild(&g.s, func(name []byte) (err error) {
		switch string(name) {
		case "v":
			if !inline {
				cached = true
				g.value, err = appendContent(g.value[:0], &g.s)
			} else {
				err = skipElement(&g.s)
			}
		case "is":
			inline, typ = true, []byte("str")
			g.value, err = appendRichText(g.value[:0], &g.s)
		default:
			formula = formula || string(name) == "f"
			err = skipElement(&g.s)
		}
		return err
	})
	g.formulas = g.formulas || formula
	switch filled := g.filled; {
	case err != nil:
	case len(g.value) > 0 || inline || cached && string(typ) == "str":
		err = g.add(c, g.value, style, typ)
		g.filled = filled || !formula || len(g.value) > 0 // formulas that give "" often run on below a table
	case formula:
		c.kind, c.bits = isUncached, g.texts.add(nil)
		g.cells, g.filled = append(g.cells, c), true
	}
	return err
}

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
