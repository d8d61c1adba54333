package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
)

// A query returns the SELECT statement that does a job.
type query func(job.Job) string

func selectAllSQL(j job.Job) string { return "SELECT * FROM " + scanSQL(j) }

func convertSQL(j job.Job) string {
	filter := "price > 10"
	if j.Has("status") {
		filter = "status = 'paid' AND " + filter
	}
	return fmt.Sprintf("SELECT *, price * quantity AS total FROM %s WHERE %s", scanSQL(j), filter)
}

const csvDialect = `header = true, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false`

// scanSQL reads the job's input with nothing left to detect, and with times and objects unparsed.
func scanSQL(j job.Job) string { return scanAsSQL(j, nil) }

// scanAsSQL is like scanSQL, with other types for some columns.
func scanAsSQL(j job.Job, types map[string]string) string {
	columns := columnTypes(j.Columns, func(c dataset.Column) string {
		switch {
		case types[c.Name] != "":
			return types[c.Name]
		case c.Kind == dataset.Object && j.From == ndjson:
			return "JSON"
		case c.Kind == dataset.Object, c.Kind == dataset.Time:
			return "VARCHAR"
		}
		return sqlType(c)
	})
	if j.From == parquet {
		return "read_parquet(" + quote(j.Input) + ")"
	}
	if j.From == csv {
		return fmt.Sprintf("read_csv(%s, %s, auto_detect = false, columns = %s)", quote(j.Input), csvDialect, columns)
	}
	return fmt.Sprintf("read_ndjson(%s, columns = %s)", quote(j.Input), columns)
}

func copySQL(statement string, j job.Job) string {
	format := map[dataset.Format]string{csv: "csv", ndjson: "json", parquet: "parquet"}[j.To]
	return fmt.Sprintf("COPY (%s) TO %s (FORMAT %s);", statement, quote(j.Output), format)
}

// digest sums up the values in the job's output, and their order if it counts, whatever way each is spelled.
func (a *arena) digest(ctx context.Context, j job.Job, w workload) (string, error) {
	columns, place := w.output(j.Columns), "row_number() OVER ()"
	if w.anyOrder {
		place = "0"
	}
	asText := columnTypes(columns, func(dataset.Column) string { return "VARCHAR" })
	source := fmt.Sprintf("read_ndjson(%s, columns = %s)", quote(j.Output), asText)
	if _, replaced := formatPeers[j.To]; replaced || j.To == csv {
		source = fmt.Sprintf("read_csv(%s, %s, all_varchar = true)", quote(j.Output), csvDialect)
	}
	if j.To == parquet {
		source = "read_parquet(" + quote(j.Output) + ")"
	}
	values := mapJoin(columns, func(c dataset.Column) string {
		if c.Kind == dataset.Object {
			return c.Name + "::JSON::" + sqlType(c)
		}
		return c.Name + "::" + sqlType(c)
	})
	return output(a.sql(ctx, fmt.Sprintf(`
		SELECT CASE count(*) WHEN 0 THEN error('the output has no rows') ELSE count(*) || ' rows with checksum ' || sum(h) END
		FROM (SELECT hash(%s, %s) AS h FROM %s);`, place, values, source)))
}

func (a *arena) sql(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, a.duckDB, "-init", os.DevNull, "-bail", "-list", "-noheader")
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false;\n" + script + "\n")
	return cmd
}

var sqlTypes = map[dataset.Kind]string{
	dataset.Int:      "BIGINT",
	dataset.Float:    "DOUBLE",
	dataset.Bool:     "BOOLEAN",
	dataset.Text:     "VARCHAR",
	dataset.Time:     "TIMESTAMP",
	dataset.TextList: "VARCHAR[]",
}

func sqlType(c dataset.Column) string {
	if c.Kind == dataset.Object {
		return "STRUCT(" + mapJoin(c.Fields, func(f dataset.Column) string { return f.Name + " " + sqlType(f) }) + ")"
	}
	return sqlTypes[c.Kind]
}

func columnTypes(columns []dataset.Column, typeOf func(dataset.Column) string) string {
	return "{" + mapJoin(columns, func(c dataset.Column) string { return quote(c.Name) + ": " + quote(typeOf(c)) }) + "}"
}

func mapJoin(columns []dataset.Column, sql func(dataset.Column) string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = sql(c)
	}
	return strings.Join(parts, ", ")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
