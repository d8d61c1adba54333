package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

const unwanted = "refunded"

func filterLines(ctx context.Context, j job.Job) error {
	_, err := flow.Extract(extractor.Text(j.Input)).Filter(expr.Col("text").Contains(unwanted).Not()).Load(loader.Text(j.Output)).Run(ctx)
	return err
}

func withFiles(j job.Job, work func(*bufio.Reader, *bufio.Writer) error) error {
	in, err := os.Open(j.Input)
	if err != nil {
		return err
	}
	out, err := os.Create(j.Output)
	if err != nil {
		return errors.Join(err, in.Close())
	}
	w := bufio.NewWriterSize(out, 1<<16)
	return errors.Join(work(bufio.NewReaderSize(in, 1<<16), w), w.Flush(), out.Close(), in.Close())
}

// The loops leave the errors of their writes to the buffer's Flush, and give no value a type.

func filterLinesLoop(_ context.Context, j job.Job) error {
	return withFiles(j, func(r *bufio.Reader, w *bufio.Writer) error {
		lines := bufio.NewScanner(r)
		for lines.Buffer(make([]byte, 1<<16), 1<<20); lines.Scan(); {
			if !bytes.Contains(lines.Bytes(), []byte(unwanted)) {
				_, _ = w.Write(append(lines.Bytes(), '\n'))
			}
		}
		return lines.Err()
	})
}

func copyLoop(_ context.Context, j job.Job) error {
	var names []string
	for _, c := range j.Columns {
		names = append(names, c.Name)
	}
	return withFiles(j, func(r *bufio.Reader, w *bufio.Writer) error {
		if j.To == dataset.CSV {
			out, read := csv.NewWriter(w), readFixedWidth
			if _ = out.Write(names); j.From == dataset.XML {
				read = readXML
			}
			defer out.Flush()
			return read(r, out)
		}
		in, write := csv.NewReader(r), writeFixedWidth
		if in.ReuseRecord = true; j.To == dataset.XML {
			write = writeXML
			put(w, "<rows>\n")
			defer put(w, "</rows>\n")
		}
		_, err := in.Read()
		for err == nil {
			var fields []string
			if fields, err = in.Read(); err == nil {
				write(w, names, fields)
			}
		}
		return endOf(err)
	})
}

func endOf(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func put(w *bufio.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = w.WriteString(text)
	}
}

func writeXML(w *bufio.Writer, names, fields []string) {
	put(w, "<row>")
	for k, field := range fields {
		if field == "" {
			put(w, "<", names[k], ` xsi:nil="true"/>`)
			continue
		}
		put(w, "<", names[k], ">")
		_ = xml.EscapeText(w, []byte(field))
		put(w, "</", names[k], ">")
	}
	put(w, "</row>\n")
}

func readXML(r *bufio.Reader, out *csv.Writer) error {
	var fields []string
	for d, depth := xml.NewDecoder(r), 0; ; {
		token, err := d.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth == 3 {
				fields = append(fields, "")
			}
		case xml.CharData:
			if depth == 3 {
				fields[len(fields)-1] += string(token)
			}
		case xml.EndElement:
			if depth--; depth == 1 {
				fields, err = fields[:0], out.Write(fields)
			}
		}
		if err != nil {
			return endOf(err)
		}
	}
}

var spaces = strings.Repeat(" ", 100)

func writeFixedWidth(w *bufio.Writer, _, fields []string) {
	for k, field := range fields {
		put(w, field, spaces[:widths[k]-utf8.RuneCountInString(field)])
	}
	put(w, "\n")
}

func readFixedWidth(r *bufio.Reader, out *csv.Writer) error {
	lines, fields := bufio.NewScanner(r), make([]string, len(widths))
	for lines.Scan() {
		line := lines.Text()
		for k, width := range widths {
			end := 0
			for ; width > 0 && end < len(line); width-- {
				_, size := utf8.DecodeRuneInString(line[end:])
				end += size
			}
			fields[k], line = strings.TrimSpace(line[:end]), line[end:]
		}
		_ = out.Write(fields)
	}
	return lines.Err()
}
