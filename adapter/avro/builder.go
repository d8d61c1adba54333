package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

var errNotUTF8 = errors.New("the text is not UTF-8")

// builderCost is what a builder that a recursive value needs takes from a cursor's budget.
const builderCost = 16

// A builder collects the values of one node, in buffers that serve again for the next piece.
type builder struct {
	*node
	len      int
	nulls    []int32
	data     []byte
	ends     []int32    // of each value in data, or in the children
	children []*builder // of a recursive type: none until it has a value
	rows     []int32    // of a branch: where its values stand among the union's
}

func newBuilder(n *node) *builder {
	b := &builder{node: n}
	for i := 0; i < len(n.children) && n.op != opRecursive; i++ {
		b.children = append(b.children, newBuilder(n.children[i]))
	}
	return b
}

func (b *builder) reset() {
	b.len, b.nulls, b.data, b.ends, b.rows = 0, b.nulls[:0], b.data[:0], b.ends[:0], b.rows[:0]
	if b.op == opRecursive {
		b.children = nil
	}
	for _, child := range b.children {
		child.reset()
	}
}

func (b *builder) read(c *cursor) {
	if b.null >= 0 {
		if c.at < len(c.data) && int64(c.data[c.at]) == 2-2*b.null { // the other branch
			c.at++
		} else if int64(c.choice(2)) != 1-b.null {
			b.addNull()
			return
		}
	}
	switch b.op {
	case opNull:
	case opLong:
		b.data = binary.LittleEndian.AppendUint64(b.data, uint64(c.long()))
	case opRaw:
		b.data = append(b.data, c.bytes(b.size)...)
	case opString, opBytes:
		text := c.bytes(b.size)
		if c.careful && b.op == opString && !utf8.Valid(text) {
			b.refuse(c, string(text), errNotUTF8)
			return
		}
		b.data = append(b.data, text...)
		b.ends = append(b.ends, int32(len(b.data)))
	case opRecord:
		for _, field := range b.children {
			field.read(c)
		}
	case opArray, opMap, opUnion, opRecursive:
		b.readNested(c)
	default:
		if text, err := b.readChecked(c); err != nil {
			b.refuse(c, text, err)
			return
		}
	}
	b.len++
}

func (b *builder) refuse(c *cursor, text string, err error) {
	if b.addNull(); c.bad == nil {
		c.bad = &rows.ValueError{Text: text, Err: err}
	}
}

func (b *builder) addNull() {
	b.nulls = append(b.nulls, int32(b.len))
	b.len++
	switch b.op {
	case opUnion, opRecursive:
	case opRecord:
		for _, field := range b.children {
			field.addNull()
		}
	case opArray, opMap:
		b.ends = append(b.ends, int32(b.children[0].len))
	case opBool:
		b.data = append(b.data, 0)
	default:
		if b.data = append(b.data, make([]byte, b.to.Kind.Width())...); b.to.Kind.IsBinary() {
			b.ends = append(b.ends, int32(len(b.data)))
		}
	}
}

func (b *builder) readNested(c *cursor) {
	switch b.op {
	case opUnion:
		if i := c.branch(b.node); i >= 0 {
			b.readBranch(c, b.children[i])
		}
	case opRecursive:
		if c.descend(b.node) {
			if b.children == nil {
				c.spend(builderCost * int64(b.node.children[0].weight))
				b.children = []*builder{newBuilder(b.node.children[0])}
			}
			b.readBranch(c, b.children[0])
			c.depth--
		}
	default:
		for count := c.items(b.node); count > 0; count = c.items(b.node) {
			for ; count > 0 && c.err == nil; count-- {
				for _, child := range b.children {
					child.read(c)
				}
			}
		}
		b.ends = append(b.ends, int32(b.children[0].len))
	}
}

func (b *builder) readBranch(c *cursor, branch *builder) {
	branch.rows = append(branch.rows, int32(b.len))
	branch.read(c)
}

// readChecked reads a scalar that its type may not admit, and then returns it with the reason.
func (b *builder) readChecked(c *cursor) (string, error) {
	switch b.op {
	case opBool:
		v := c.bytes(1)
		if len(v) == 1 && v[0] > 1 {
			c.fail(fmt.Errorf("a boolean is the byte %d", v[0]))
		}
		b.data = append(b.data, v...)
	case opInt:
		v := c.long()
		if v != int64(int32(v)) {
			return fmt.Sprint(v), errors.New("does not fit in an int")
		}
		b.data = binary.LittleEndian.AppendUint32(b.data, uint32(v))
	case opTime:
		v := c.long()
		if v < 0 || v > int64(24*time.Hour)/b.unit {
			return fmt.Sprint(v), errors.New("not a time of day")
		}
		b.data = binary.LittleEndian.AppendUint64(b.data, uint64(v*b.unit))
	case opEnum:
		if i := c.choice(len(b.symbols)); i >= 0 && c.spend(int64(len(b.symbols[i]))) {
			b.data = append(b.data, b.symbols[i]...)
		}
		b.ends = append(b.ends, int32(len(b.data)))
	case opUUID:
		text := c.bytes(b.size)
		v, err := parse.Value(text, &b.to)
		if err != nil {
			return string(text), err
		}
		id := v.UUID()
		b.data = append(b.data, id[:]...)
	default:
		return b.addDecimal(c, c.bytes(b.size))
	}
	return "", nil
}

// addDecimal takes an integer in two's complement, with the highest byte first.
func (b *builder) addDecimal(c *cursor, digits []byte) (string, error) {
	const mostBytes = 512
	var sign byte
	if len(digits) > 0 {
		sign = byte(int8(digits[0]) >> 7)
	}
	for len(digits) > 1 && digits[0] == sign && byte(int8(digits[1])>>7) == sign {
		digits = digits[1:]
	}
	if b.to.Kind == entry.KindString && len(digits) <= mostBytes && c.spend(int64(b.scale)) {
		b.data = append(b.data, longDecimal(digits, sign != 0, b.scale)...)
		b.ends = append(b.ends, int32(len(b.data)))
		return "", nil
	}
	if len(digits) <= 16 && b.to.Kind == entry.KindDecimal {
		hi, lo := uint64(int8(sign)), uint64(int8(sign))
		for _, digit := range digits {
			hi, lo = hi<<8|lo>>56, lo<<8|uint64(digit)
		}
		if decimal.Fits(decimal128.New(int64(hi), lo), b.to.Precision) {
			b.data = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(b.data, lo), hi)
			return "", nil
		}
	}
	return longDecimal(digits[:min(len(digits), mostBytes)], sign != 0, b.scale), errors.New("has more digits than its type declares")
}

func longDecimal(digits []byte, negative bool, scale int) string {
	n := new(big.Int).SetBytes(digits)
	if negative {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
}

// validText reports whether every string is UTF-8.
func (b *builder) validText() bool {
	if b.op != opString {
		return !slices.ContainsFunc(b.children, func(child *builder) bool { return !child.validText() })
	}
	for _, end := range b.ends {
		if int(end) < len(b.data) && !utf8.RuneStart(b.data[end]) {
			return false
		}
	}
	return utf8check.Valid(b.data)
}

// column copies the values out. If a recursive value has no JSON, the cause goes to *failure.
func (b *builder) column(a *rows.Arena, failure *error) rows.Column {
	c := rows.Column{Type: b.to, Len: b.len}
	switch b.op {
	case opNull:
		return c
	case opUnion, opRecursive:
		return b.merge(a, failure)
	case opBool:
		c.Data = rows.NewBitmap(a, b.len, false)
		for i, v := range b.data {
			c.Data[i>>3] |= v << (i & 7)
		}
	default:
		c.Data = rows.Clone(a, b.data)
	}
	if b.to.Kind.IsBinary() || b.op == opArray || b.op == opMap {
		c.Offsets = append(append(rows.Alloc[int32](a, b.len+1)[:0], 0), b.ends...)
	}
	c.Type.Fields = slices.Clone(c.Type.Fields)
	for k, child := range b.children {
		c.Children = append(c.Children, child.column(a, failure))
		c.Type.Fields[k].Type = c.Children[k].Type
	}
	if len(b.nulls) > 0 {
		c.Valid = rows.NewBitmap(a, b.len, true)
		for _, i := range b.nulls {
			c.Valid.Clear(int(i))
		}
	}
	return c
}

func (b *builder) merge(a *rows.Arena, failure *error) rows.Column {
	var parts []kernel.Part
	for _, branch := range b.children {
		parts = append(parts, kernel.Part{Values: branch.column(a, failure), Rows: branch.rows})
	}
	c := kernel.Merge(a, b.len, parts)
	if b.op == opRecursive && c.Type.Kind != entry.KindNull {
		c = format.JSON(a, &c, func(_ int, err error) bool {
			*failure = err
			return false
		})
	}
	if c.Type.Kind == entry.KindNull {
		return rows.NullColumn(a, b.to, b.len)
	}
	return c
}
