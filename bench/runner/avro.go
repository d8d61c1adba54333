package main

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

var avroTypes = map[dataset.Kind]string{
	dataset.Int: "long", dataset.Float: "double", dataset.Bool: "boolean", dataset.Text: "string", dataset.Time: "string",
}

// avroInput writes a file in blocks of the size that Avro's own library uses. It is not timed.
func avroInput(_ context.Context, j job.Job) error {
	var fields []string
	for _, c := range j.Columns {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":["null",%q]}`, c.Name, avroTypes[c.Kind]))
	}
	schema := `{"type":"record","name":"Row","fields":[` + strings.Join(fields, ",") + `]}`
	return withFiles(j, func(r *bufio.Reader, w *bufio.Writer) error {
		out, err := ocf.NewEncoder(schema, w, ocf.WithCodec(ocf.Snappy), ocf.WithBlockLength(0), ocf.WithBlockSize(64_000),
			ocf.WithEncodingConfig(avro.Config{DisableBlockSizeHeader: true}.Freeze())) // which Polars cannot read
		if err != nil {
			return err
		}
		in, record := csv.NewReader(r), map[string]any{}
		for _, err = in.Read(); err == nil; {
			var texts []string
			texts, err = in.Read()
			for k := 0; k < len(texts) && err == nil; k++ {
				record[j.Columns[k].Name], err = avroValue(texts[k], j.Columns[k].Kind)
			}
			if err == nil {
				err = out.Encode(record)
			}
		}
		return errors.Join(endOf(err), out.Close())
	})
}

func avroValue(text string, kind dataset.Kind) (any, error) {
	switch {
	case text == "":
		return nil, nil
	case kind == dataset.Int:
		return strconv.ParseInt(text, 10, 64)
	case kind == dataset.Float:
		return strconv.ParseFloat(text, 64)
	case kind == dataset.Bool:
		return strconv.ParseBool(text)
	}
	return text, nil
}
