package dataset

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Orders is the shape that Rowmill is tuned on: about 106 bytes a row as CSV,
// and 220 as NDJSON. A fifth of its notes are null and a fifth need quotes.
var Orders = Shape{
	Columns: []Column{
		{Name: "order_id", Kind: Int},
		{Name: "customer_id", Kind: Int},
		{Name: "created_at", Kind: Time},
		{Name: "status", Kind: Text},
		{Name: "country", Kind: Text},
		{Name: "email", Kind: Text},
		{Name: "price", Kind: Float},
		{Name: "quantity", Kind: Int},
		{Name: "gift", Kind: Bool},
		{Name: "note", Kind: Text},
	},
	fill: func(r *record, random *rand.Rand, row int) {
		customer := 1 + random.IntN(customers)
		r.int(row + 1)
		r.int(customer)
		r.time(firstOrder.Add(time.Duration(row*6+random.IntN(600)) * time.Second))
		r.string(pick(random, statuses))
		r.string(pick(random, countries))
		r.text(appendEmail(r.scratch[:0], customer))
		r.cents(price(random))
		r.int(quantity(random))
		r.bool(random.IntN(10) == 0)
		fillNote(r, random)
	},
}

const customers = 500_000

var (
	firstOrder = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	statuses   = []string{"paid", "pending", "shipped", "refunded"}
	countries  = strings.Fields("US GB DE FR ES IT NL SE PL BR MX CA AU JP KR IN CN ZA NG TR")
	english    = strings.Fields(`leave at the front door please call before delivery fragile gift wrap
		ring twice back gate office hours only no plastic thanks urgent second floor with neighbor keep dry
		invoice inside birthday present after six`)
)

func price(random *rand.Rand) int    { return 100 + random.IntN(19_900) }
func quantity(random *rand.Rand) int { return 1 + random.IntN(12) }

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func appendEmail(out []byte, customer int) []byte {
	return append(strconv.AppendInt(append(out, "user"...), int64(customer), 10), "@example.com"...)
}

func appendWords(out []byte, random *rand.Rand, words []string, n int) []byte {
	for i := range n {
		if i > 0 {
			out = append(out, ' ')
		}
		out = append(out, pick(random, words)...)
	}
	return out
}

func fillNote(r *record, random *rand.Rand) {
	note := appendWords(r.scratch[:0], random, english, 2+random.IntN(5))
	switch roll := random.IntN(20); {
	case roll < 4:
		r.null()
	case roll < 7:
		r.text(appendWords(append(note, ", "...), random, english, 2))
	case roll < 8:
		r.text(append(appendWords(append(note, ` "`...), random, english, 1), '"'))
	default:
		r.text(note)
	}
}
