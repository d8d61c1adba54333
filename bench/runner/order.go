package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"os"
	"time"

	"github.com/rowmill/rowmill/bench/dataset"
)

// An order is a row of [dataset.Orders].
type order struct {
	OrderID    int64     `json:"order_id"`
	CustomerID int64     `json:"customer_id"`
	CreatedAt  time.Time `json:"created_at"`
	Status     string    `json:"status"`
	Country    string    `json:"country"`
	Email      string    `json:"email"`
	Price      float64   `json:"price"`
	Quantity   int64     `json:"quantity"`
	Gift       bool      `json:"gift"`
	Note       *string   `json:"note"`
}

// manyOrders yields n orders at almost no cost, by going round a sample.
func manyOrders(n int) iter.Seq2[order, error] {
	return func(yield func(order, error) bool) {
		sample := make([]order, min(n, 4096))
		decoder := json.NewDecoder(bytes.NewReader(dataset.Orders.Bytes(dataset.NDJSON, len(sample))))
		for i := range sample {
			if err := decoder.Decode(&sample[i]); err != nil {
				yield(order{}, err)
				return
			}
		}
		for i := range n {
			o := sample[i%len(sample)]
			o.OrderID = int64(i + 1)
			if !yield(o, nil) {
				return
			}
		}
	}
}

// summarize writes, as CSV, the number of orders and a cheap checksum that every field goes into.
func summarize(orders iter.Seq2[order, error], path string) error {
	var count, checksum int64
	for o, err := range orders {
		if err != nil {
			return err
		}
		sum := o.OrderID + o.CustomerID + o.CreatedAt.Unix() + o.Quantity + int64(math.Float64bits(o.Price))
		sum += int64(len(o.Status) + len(o.Country) + len(o.Email))
		if o.Gift {
			sum++
		}
		if o.Note != nil {
			sum += int64(1 + len(*o.Note))
		}
		count, checksum = count+1, 31*checksum+sum
	}
	return os.WriteFile(path, fmt.Appendf(nil, "orders,checksum\n%d,%d\n", count, checksum), 0o644)
}
