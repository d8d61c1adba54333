package dataset

import (
	"math/rand/v2"
	"time"
)

// CustomerCount is how many rows of [Customers] it takes for each of [Orders] to have its match.
const CustomerCount = customers

// Customers is what [Orders] refers to, by customer_id and by email.
var Customers = Shape{
	Columns: []Column{
		{Name: "customer_id", Kind: Int},
		{Name: "email", Kind: Text},
		{Name: "name", Kind: Text},
		{Name: "segment", Kind: Text},
		{Name: "joined_at", Kind: Time},
		{Name: "credit", Kind: Float},
	},
	fill: func(r *record, random *rand.Rand, row int) {
		r.int(row + 1)
		r.text(appendEmail(r.scratch[:0], row+1))
		r.text(appendWords(r.scratch[:0], random, english, 2))
		r.string(pick(random, segments))
		r.time(firstOrder.Add(-time.Duration(random.IntN(100_000_000)) * time.Second))
		r.cents(price(random))
	},
}

var segments = []string{"consumer", "business", "education", "government"}
