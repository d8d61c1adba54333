package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Every shape has a price and a quantity, and all but Narrow a status, so that one query fits them all.
var (
	// Wide has 200 columns.
	Wide = sales(mixedColumns(196), func(r *record, random *rand.Rand) {
		for _, column := range r.columns[r.filled:] {
			fillAny(r, random, column.Kind)
		}
	})

	// Narrow has two columns.
	Narrow = Shape{
		Columns: []Column{{Name: "price", Kind: Float}, {Name: "quantity", Kind: Int}},
		fill: func(r *record, random *rand.Rand, _ int) {
			r.cents(price(random))
			r.int(quantity(random))
		},
	}

	// LongText has about a kilobyte of text a row, with quotes, commas and line breaks.
	LongText = sales([]Column{{Name: "body", Kind: Text}}, func(r *record, random *rand.Rand) {
		body := r.scratch[:0]
		for range 2 + random.IntN(28) {
			body = append(appendWords(body, random, english, 4+random.IntN(12)), pick(random, sentenceEnds)...)
		}
		r.text(append(body, "end"...))
	})

	// NonASCII is mostly text of two to four bytes a character.
	NonASCII = sales([]Column{{Name: "name", Kind: Text}, {Name: "comment", Kind: Text}}, func(r *record, random *rand.Rand) {
		r.text(appendWords(r.scratch[:0], random, international, 2))
		r.text(appendWords(r.scratch[:0], random, international, 3+random.IntN(8)))
	})

	// Sparse has 36 further columns, in which 19 values of 20 are null.
	Sparse = sales(mixedColumns(36), func(r *record, random *rand.Rand) {
		for _, column := range r.columns[r.filled:] {
			if random.IntN(20) > 0 {
				r.null()
				continue
			}
			fillAny(r, random, column.Kind)
		}
	})

	// Floats has eight further columns of floats that take up to 17 digits.
	Floats = sales(numberedColumns(8, Float), func(r *record, random *rand.Rand) {
		for range 8 {
			r.float(100 + 100*random.Float64())
		}
	})

	// Nested holds objects and lists, with the keys at every level in varying order.
	Nested = nested()

	// Keys has a text column with a million distinct values.
	Keys = sales([]Column{{Name: "key", Kind: Text}}, func(r *record, random *rand.Rand) {
		r.text(strconv.AppendUint(append(r.scratch[:0], "k-"...), random.Uint64N(1_000_000)*0x9E3779B97F4A7C15, 36))
	})
)

var (
	sentenceEnds  = []string{". ", ", ", ".\n", ".\n\n", ` "as agreed" `}
	international = strings.Fields("доставка спасибо подарок παράδοση ευχαριστώ 配送 谢谢 礼物 ありがとう 배송 شكرا धन्यवाद größe açúcar 🎁 📦🚚")
)

// sales returns a shape of an id, a status, a price and a quantity, and then the columns that fill fills.
func sales(columns []Column, fill func(*record, *rand.Rand)) Shape {
	first := []Column{{Name: "id", Kind: Int}, {Name: "status", Kind: Text}, {Name: "price", Kind: Float}, {Name: "quantity", Kind: Int}}
	return Shape{
		Columns: slices.Concat(first, columns),
		fill: func(r *record, random *rand.Rand, row int) {
			r.int(row + 1)
			r.string(pick(random, statuses))
			r.cents(price(random))
			r.int(quantity(random))
			fill(r, random)
		},
	}
}

func nested() Shape {
	address := Column{Name: "address", Kind: Object, Fields: []Column{{Name: "country", Kind: Text}, {Name: "street", Kind: Text}}}
	shape := sales([]Column{
		{Name: "customer", Kind: Object, Fields: []Column{{Name: "email", Kind: Text}, {Name: "member", Kind: Bool}, address}},
		{Name: "parcel", Kind: Object, Fields: []Column{{Name: "grams", Kind: Int}, {Name: "tags", Kind: TextList}}},
	}, func(r *record, random *rand.Rand) {
		r.object(random, func(customer *record) {
			customer.text(appendEmail(customer.scratch[:0], random.IntN(customers)))
			fillAny(customer, random, Bool)
			customer.object(random, func(address *record) {
				address.string(pick(random, countries))
				address.text(appendWords(address.scratch[:0], random, english, 2))
			})
		})
		r.object(random, func(parcel *record) {
			fillAny(parcel, random, Int)
			parcel.words(random, random.IntN(5))
		})
	})
	shape.shuffleKeys = true
	return shape
}

func mixedColumns(n int) []Column { return numberedColumns(n, Int, Float, Text, Bool) }

// numberedColumns returns n columns that take the kinds in turn.
func numberedColumns(n int, kinds ...Kind) []Column {
	columns := make([]Column, n)
	for i := range columns {
		columns[i] = Column{Name: fmt.Sprintf("c%03d", i), Kind: kinds[i%len(kinds)]}
	}
	return columns
}

func fillAny(r *record, random *rand.Rand, kind Kind) {
	switch kind {
	case Int:
		r.int(random.IntN(100_000))
	case Float:
		r.cents(price(random))
	case Bool:
		r.bool(random.IntN(2) == 0)
	default:
		r.string(pick(random, english))
	}
}
