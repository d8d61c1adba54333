package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"time"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/flow"
)

// onSQLite uses the driver that the job repository links, with its default settings.
func onSQLite(work func(context.Context, *sql.DB, job.Job) error) task {
	return func(ctx context.Context, j job.Job) error {
		db, err := sql.Open("sqlite", j.Database)
		if err != nil {
			return err
		}
		return errors.Join(work(ctx, db, j), db.Close())
	}
}

func loadSQLite(ctx context.Context, db *sql.DB, j job.Job) error {
	_, err := source(j).Load(sqldb.Write(db, "orders")).Run(ctx)
	return err
}

func exportSQLite(ctx context.Context, db *sql.DB, j job.Job) error {
	_, err := flow.Extract(sqldb.Read(db, "orders")).Load(target(j)).Run(ctx)
	return err
}

// loadSQLiteLoop runs a prepared statement for each row, in one transaction.
func loadSQLiteLoop(_ context.Context, db *sql.DB, j job.Job) error {
	_, err := db.Exec(`DROP TABLE IF EXISTS orders; CREATE TABLE orders (order_id INTEGER, customer_id INTEGER, created_at TIMESTAMP,
		status TEXT, country TEXT, email TEXT, price REAL, quantity INTEGER, gift BOOLEAN, note TEXT)`)
	if err != nil {
		return err
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it follows a commit or a better error
	insert, err := tx.Prepare("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return err
	}
	for o, err := range readOrders(j) {
		if err == nil {
			_, err = insert.Exec(o.OrderID, o.CustomerID, o.CreatedAt.Format(time.RFC3339), o.Status, o.Country, o.Email, o.Price, o.Quantity, o.Gift, o.Note)
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func exportSQLiteLoop(_ context.Context, db *sql.DB, j job.Job) error {
	result, err := db.Query("SELECT * FROM orders")
	if err != nil {
		return err
	}
	defer result.Close() //nolint:errcheck // Err reports it
	err = writeFile(j.Output, func(w io.Writer) error {
		return encodeCSV(w, func(yield func(order, error) bool) {
			var o order
			for result.Next() {
				err := result.Scan(&o.OrderID, &o.CustomerID, &o.CreatedAt, &o.Status, &o.Country, &o.Email, &o.Price, &o.Quantity, &o.Gift, &o.Note)
				if !yield(o, err) {
					return
				}
			}
		})
	})
	return errors.Join(err, result.Err())
}
