package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// The tasks here are what a careful programmer writes with the standard library alone.

const bufferSize = 256 << 10

func mapLoop(_ context.Context, j job.Job) error {
	return writeFile(j.Output, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		var out totalled
		for o, err := range readOrders(j) {
			if err != nil {
				return err
			}
			out.order, out.Total = o, o.Price*float64(o.Quantity)
			if err := encoder.Encode(&out); err != nil {
				return err
			}
		}
		return nil
	})
}

func readStructsLoop(_ context.Context, j job.Job) error {
	return summarize(readOrders(j), j.Output)
}

func writeStructsLoop(_ context.Context, j job.Job) error {
	encode := encodeJSON
	if j.To == dataset.CSV {
		encode = encodeCSV
	}
	return writeFile(j.Output, func(w io.Writer) error { return encode(w, manyOrders(j.Rows)) })
}

func readOrders(j job.Job) iter.Seq2[order, error] {
	decode := decodeJSON
	if j.From == dataset.CSV {
		decode = decodeCSV
	}
	return func(yield func(order, error) bool) {
		file, err := os.Open(j.Input)
		if err == nil {
			defer file.Close() //nolint:errcheck // only read
			err = decode(bufio.NewReaderSize(file, bufferSize), func(o order) bool { return yield(o, nil) })
		}
		if err != nil && !errors.Is(err, io.EOF) {
			yield(order{}, err)
		}
	}
}

func decodeJSON(r io.Reader, yield func(order) bool) error {
	decoder := json.NewDecoder(r)
	var o order
	for {
		o = order{}
		if err := decoder.Decode(&o); err != nil || !yield(o) {
			return err
		}
	}
}

func decodeCSV(r io.Reader, yield func(order) bool) error {
	reader := csv.NewReader(r)
	reader.ReuseRecord = true
	if _, err := reader.Read(); err != nil { // the header
		return err
	}
	for {
		record, err := reader.Read()
		if err != nil {
			return err
		}
		if o, err := parseOrder(record); err != nil || !yield(o) {
			return err
		}
	}
}

func parseOrder(record []string) (order, error) {
	o := order{Status: record[3], Country: record[4], Email: record[5]}
	var errs [6]error
	o.OrderID, errs[0] = strconv.ParseInt(record[0], 10, 64)
	o.CustomerID, errs[1] = strconv.ParseInt(record[1], 10, 64)
	o.CreatedAt, errs[2] = time.Parse(time.RFC3339, record[2])
	o.Price, errs[3] = strconv.ParseFloat(record[6], 64)
	o.Quantity, errs[4] = strconv.ParseInt(record[7], 10, 64)
	o.Gift, errs[5] = strconv.ParseBool(record[8])
	if record[9] != "" {
		o.Note = new(record[9])
	}
	return o, errors.Join(errs[:]...)
}

func encodeJSON(w io.Writer, orders iter.Seq2[order, error]) error {
	encoder := json.NewEncoder(w)
	for o, err := range orders {
		if err != nil {
			return err
		}
		if err := encoder.Encode(&o); err != nil {
			return err
		}
	}
	return nil
}

func encodeCSV(w io.Writer, orders iter.Seq2[order, error]) error {
	writer := csv.NewWriter(w)
	var record []string
	for _, column := range dataset.Orders.Columns {
		record = append(record, column.Name)
	}
	if err := writer.Write(record); err != nil {
		return err
	}
	for o, err := range orders {
		if err != nil {
			return err
		}
		note := ""
		if o.Note != nil {
			note = *o.Note
		}
		record = append(record[:0],
			strconv.FormatInt(o.OrderID, 10), strconv.FormatInt(o.CustomerID, 10), o.CreatedAt.Format(time.RFC3339),
			o.Status, o.Country, o.Email, strconv.FormatFloat(o.Price, 'f', -1, 64),
			strconv.FormatInt(o.Quantity, 10), strconv.FormatBool(o.Gift), note)
		if err := writer.Write(record); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, bufferSize)
	return errors.Join(write(buffered), buffered.Flush(), file.Close())
}
