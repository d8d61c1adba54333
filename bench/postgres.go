package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/rowmill/rowmill/bench/dataset"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/internal/testservice"
)

var csvToPostgres = workload{
	name: "csv-to-postgres", from: csv, to: csv, anyOrder: true, output: unchanged,
	before: func(ctx context.Context, a *arena, j *job.Job) error { return a.makeTable(ctx, j) },
	after: func(ctx context.Context, a *arena, j job.Job) error {
		_, err := output(a.psql(ctx, copyOut(j)))
		return err
	},
	entrants: []entrant{runner("Rowmill", "load postgres"), psql(copyIn)},
}

var postgresToCSV = workload{
	name: "postgres-to-csv", from: csv, to: csv, output: unchanged,
	before: func(ctx context.Context, a *arena, j *job.Job) error {
		if j.Database != "" { // the table is there from the run before
			return nil
		}
		return a.makeTable(ctx, j, copyIn(*j), "VACUUM (FREEZE, ANALYZE) orders;")
	},
	entrants: []entrant{runner("Rowmill", "export postgres"), psql(copyOut)},
}

func copyIn(j job.Job) string  { return `\copy orders FROM ` + quote(j.Input) + ` (FORMAT csv, HEADER)` }
func copyOut(j job.Job) string { return `\copy orders TO ` + quote(j.Output) + ` (FORMAT csv, HEADER)` }

var postgresTypes = map[dataset.Kind]string{
	dataset.Int: "bigint", dataset.Float: "float8", dataset.Bool: "boolean", dataset.Text: "text", dataset.Time: "timestamptz",
}

// makeTable makes the table of orders anew, on a server that the first call starts.
func (a *arena) makeTable(ctx context.Context, j *job.Job, fill ...string) (err error) {
	if a.postgres == nil {
		if a.postgres, err = testservice.StartPostgres(ctx, os.Stderr); err != nil {
			return err
		}
	}
	j.Database = a.postgres.Address
	columns := mapJoin(j.Columns, func(c dataset.Column) string { return c.Name + " " + postgresTypes[c.Kind] })
	_, err = output(a.psql(ctx, fmt.Sprintf("DROP TABLE IF EXISTS orders; CREATE TABLE orders (%s);\n%s\nCHECKPOINT;", columns, strings.Join(fill, "\n"))))
	return err
}

func psql(script func(job.Job) string) entrant {
	return entrant{"psql", func(ctx context.Context, a *arena, j job.Job) (*exec.Cmd, error) { return a.psql(ctx, script(j)), nil }}
}

// psql runs a script, and prints a [job.Timing].
func (a *arena) psql(ctx context.Context, script string) *exec.Cmd {
	const timed = `TIMEFORMAT='real %R user %U sys %S'; { time "$@" 2>&3; } 3>&2 2>&1`
	cmd := exec.CommandContext(ctx, "bash", "-c", timed, "bash", a.postgres.Program("psql"), "-qX", "-v", "ON_ERROR_STOP=1", a.postgres.Address)
	cmd.Stdin, cmd.Env = strings.NewReader(script+"\n"), append(os.Environ(), "LC_ALL=C")
	return cmd
}
