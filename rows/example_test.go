package rows_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func ExampleNewRow() {
	row := rows.NewRow(entry.Int("id", 1), entry.String("city", "Oslo"))
	fmt.Println(row.With(entry.Float("rain", 4.5)).Without("id"))
	fmt.Println(row)
	// Output:
	// {city: "Oslo", rain: 4.5}
	// {id: 1, city: "Oslo"}
}

func ExampleValue() {
	row := rows.NewRow(entry.Float("whole", 3), entry.Float("part", 3.5), entry.Null("none"))
	fmt.Println(rows.Value[int](row, "whole"))
	fmt.Println(rows.Value[int](row, "part"))
	fmt.Println(rows.Value[*int](row, "none"))
	// Output:
	// 3 <nil>
	// 0 column "part": "3.5": a Go int cannot hold the number exactly
	// <nil> <nil>
}

func ExampleOf() {
	chunk, err := rows.Of(rows.NewRow(entry.Int("id", 1)), rows.NewRow(entry.Int("id", 2), entry.Bool("gift", true)))
	if err != nil {
		log.Fatal(err)
	}
	for row := range chunk.All() {
		fmt.Println(row)
	}
	// Output:
	// {id: 1}
	// {id: 2, gift: true}
}

func ExampleToStructs() {
	chunk, err := rows.Of(rows.NewRow(entry.Int("order_id", 1), entry.String("day", "2027-01-02")))
	if err != nil {
		log.Fatal(err)
	}
	type order struct {
		OrderID int
		Day     time.Time
	}
	orders, err := rows.ToStructs[order](chunk)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(orders[0].OrderID, orders[0].Day.Weekday())
	// Output:
	// 1 Saturday
}

func ExampleFromStructs() {
	type order struct {
		ID   int      `json:"id"`
		Tags []string `json:"tags"`
	}
	chunk, err := rows.FromStructs([]order{{1, []string{"gift"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(chunk.Row(0))
	// Output:
	// {id: 1, tags: ["gift"]}
}

func ExampleSchemaOf() {
	type order struct {
		ID     int       `rowmill:"id"`
		Day    time.Time `rowmill:"day,date"`
		Secret string    `rowmill:"-"`
	}
	schema, err := rows.SchemaOf[order]()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema)
	// Output:
	// {id: int64, day: date}
}
