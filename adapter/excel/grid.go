package excel

import (
	"errors"
	"fmt"

	"github.com/xuri/excelize/v2"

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
	padded   bool // some number is shown with leading zeros

	s      xmlscan.Scanner
	value  []byte
	filled bool // the row in hand is not blank
}

// parse reads the rows from number first on, of a block that follows row number before.
// After a failure the grid has the rows before it.
func (g *grid) parse(block []byte, before, first int) (err error) {
	g.cells, g.numbers, g.formulas, g.padded = g.cells[:0], g.numbers[:0], false, false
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
