package format

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

var errNotJSON = errors.New("JSON has no NaN or infinity")

// JSON returns each value of c as a JSON literal. A null stays null, and its bytes read null.
// A value with a NaN or an infinity in it fails, and is null in the result.
func JSON(a *rows.Arena, c *rows.Column, fail rows.Fail) rows.Column {
	literals := jsonCells(a, c)
	if literals.bare {
		literals = quoteJSON(a, literals, nil, "")
	}
	valid := c.Valid
	if c.Type.Kind == entry.KindNull {
		valid = rows.NewBitmap(a, c.Len, false)
	}
	if literals.notJSON != nil {
		valid = slices.Clone(valid)
		valid = report(a, valid, "", c, literals, fail)
	}
	return literals.column(entry.JSONType, valid)
}

// Documents returns each row as a JSON object with the row's own keys in its own order.
// A row with a NaN or an infinity in it fails, and is null and empty in the result.
func Documents(a *rows.Arena, chunk rows.Rows, fail rows.Fail) rows.Column {
	return Objects(a, chunk, "", "", fail)
}

// Objects is like [Documents], with up to four bytes before and after each object.
// The result's Data is all of them and nothing else.
func Objects(a *rows.Arena, chunk rows.Rows, before, after string, fail rows.Fail) rows.Column {
	threads := make([]thread, chunk.Schema().Len())
	var valid rows.Bitmap
	for k, field := range chunk.Schema().Fields() {
		values := jsonCells(a, chunk.Column(k))
		if values.notJSON != nil {
			valid = report(a, valid, field.Name, chunk.Column(k), values, fail)
		}
		threads[k] = member(a, field.Name, values)
	}
	return weave(a, chunk.Len(), threads, chunk.Shapes(), frame{open: before + "{", close: "}" + after}, valid).column(entry.JSONType, valid)
}

// report fails the rows that JSON cannot hold, and clears them in valid, along with any that are not needed.
func report(a *rows.Arena, valid rows.Bitmap, name string, c *rows.Column, values cells, fail rows.Fail) rows.Bitmap {
	if valid == nil {
		valid = rows.NewBitmap(a, c.Len, true)
	}
	for _, i := range values.notJSONRows(a) {
		row := int(i)
		valid.Clear(row)
		if !fail(row, &rows.ValueError{Column: name, Text: c.Value(row).String(), Err: errNotJSON}) {
			for ; row < c.Len; row++ {
				valid.Clear(row)
			}
			break
		}
	}
	return valid
}

func (c *cells) notJSONRows(a *rows.Arena) []int32 {
	if c.notJSON == nil {
		return nil
	}
	return c.notJSON.Indexes(a, c.len())
}

// member returns the thread that writes "name":value and a comma.
func member(a *rows.Arena, name string, values cells) thread {
	key, _ := jsontext.AppendQuote(rows.Alloc[byte](a, len(`\u0000`)*len(name)+len(`"":"`))[:0], name) // what is not UTF-8 shows as U+FFFD
	if key = append(key, ':'); values.bare {
		return newThread(append(key, '"'), values, `",`)
	}
	return newThread(key, values, ",")
}

func jsonCells(a *rows.Arena, c *rows.Column) cells {
	const null = "null"
	switch kind := c.Type.Kind; {
	case kind == entry.KindAny:
		return mixedCells(a, c, jsonCells)
	case kind.IsNested():
		return nestedCells(a, c, null)
	case kind == entry.KindJSON:
		return withNulls(a, ownCells(a, c), c.Valid, null)
	case kind == entry.KindString:
		return jsonStrings(a, ownCells(a, c), c.Valid, null)
	case kind.IsJSONString():
		text := textCells(a, c)
		if c.Valid != nil {
			return quoteJSON(a, text, c.Valid, null)
		}
		text.bare = true
		return text
	}
	out := scalarCells(a, c, null)
	switch c.Type.Kind {
	case entry.KindFloat32:
		markNotFinite[float32](a, &out, c)
	case entry.KindFloat64:
		markNotFinite[float64](a, &out, c)
	}
	return out
}

func markNotFinite[T float32 | float64](a *rows.Arena, out *cells, c *rows.Column) {
	for i, f := range rows.Values[T](c) {
		if !(math.Abs(float64(f)) <= math.MaxFloat64) && !c.IsNull(i) {
			out.markNotJSON(a, i)
		}
	}
}

// withNulls returns text with null in each cell that is not valid.
func withNulls(a *rows.Arena, text cells, valid rows.Bitmap, null string) cells {
	if valid == nil {
		return text
	}
	out := newCells(a, text.len(), text.size()+len(null)*text.len())
	for i := range text.len() {
		if valid.Get(i) {
			out.data = text.appendTo(out.data, i)
		} else {
			out.data = append(out.data, null...)
		}
		out.end(i)
	}
	return out
}

var jsonSpecials = newByteSet(' ', `"\`)

// escapes holds the escape of each byte in jsonSpecials.
var escapes = func() (table ['\\' + 1]string) {
	for b := range table {
		quoted, _ := jsontext.AppendQuote(nil, []byte{byte(b)})
		table[b] = string(quoted[1 : len(quoted)-1])
	}
	return table
}()

// jsonStrings returns text as JSON strings: bare, and without a copy, if it has no nulls or special bytes.
func jsonStrings(a *rows.Arena, text cells, valid rows.Bitmap, null string) cells {
	if valid == nil && jsonSpecials.next(text.data, int(text.offsets[0])) == len(text.data) {
		return cells{offsets: text.offsets, data: text.data, bare: true}
	}
	return quoteJSON(a, text, valid, null)
}

func quoteJSON(a *rows.Arena, text cells, valid rows.Bitmap, null string) cells {
	n, src := text.len(), text.data
	perCell, spare := max(len(null), len(`""`)), text.size()/8
	out := newCells(a, n, text.size()+n*perCell+spare)
	dst, at, nullWord := out.data[:cap(out.data)], 0, word(null)
	from := int(text.offsets[0])
	special := jsonSpecials.next(src, from)
	for i, end := range text.offsets[1:] {
		to := int(end)
		if valid != nil && !valid.Get(i) {
			binary.LittleEndian.PutUint64(dst[at:], nullWord)
			at += len(null)
			if special < to {
				special = jsonSpecials.next(src, to)
			}
		} else {
			dst[at] = '"'
			for at++; special < to; special = jsonSpecials.next(src, from) {
				escape := escapes[src[special]]
				if spare -= len(escape); spare < 0 {
					spare = len(dst)
					dst = grow(a, dst[:at], len(src)-from+(n-i)*perCell+len(escape)+spare)
					dst = dst[:cap(dst)]
				}
				at = put(dst, at, src, from, special)
				at, from = at+copy(dst[at:], escape), special+1
			}
			at = put(dst, at, src, from, to)
			dst[at] = '"'
			at++
		}
		out.offsets[i+1], from = int32(at), to
	}
	out.data = dst[:at]
	return out
}
