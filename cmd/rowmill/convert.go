package main

import (
	"context"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

const placesHelp = `
  orders.csv, logs.ndjson.gz       a file; .gz, .zst and (to read) .bz2 are compressed
  sales/, 'logs/**/*.json'         a folder, or a glob to read
  -                                standard input or output, with --from or --to
  s3://bucket/orders.parquet       the same in object storage
  postgres://user@host/db#orders   a table; to read, also a database with --query
  sqlite://shop.db#orders          the same in a SQLite file
  elastic://host:9200/orders       an index; elastic+http:// does without TLS`

// A conversion is one "rowmill convert".
type conversion struct {
	flags *flags
	*console
	resume     bool
	repository string
	every      int // rows between checkpoints, or 0
}

func convertCommand() *cobra.Command {
	var c conversion
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Copy rows from one place or format to another",
		Long:  "Copy rows from one place or format to another. IN and OUT are each one of:\n" + placesHelp,
		Example: `  rowmill convert orders.csv orders.parquet
  rowmill convert report.xlsx - --sheet 2027 --select id,total --to ndjson
  rowmill convert 'logs/*.json.gz' logs/ --to parquet --partition-by day --resume
  rowmill convert orders.csv postgres://localhost/shop#orders --upsert order_id
  rowmill convert postgres://localhost/shop paid.csv --query "SELECT * FROM orders WHERE paid"`,
		Args: takes("IN", "OUT"),
		RunE: action(c.run),
	}
	c.flags = readFlags(cmd)
	writeFlags(cmd, c.flags)
	c.flags.text("rejects", "set bad rows aside in this NDJSON `file`, and go on")
	c.flags.large("max-rejects", "fail if more than `n` rows are bad")
	cmd.Flags().BoolVar(&c.resume, "resume", false, "keep checkpoints, and go on from those of the same command")
	cmd.Flags().IntVar(&c.every, "checkpoint-every", 0, "save a checkpoint every `n` rows, and not about once a second")
	repositoryFlag(cmd.Flags(), &c.repository)
	c.console = newConsole(cmd)
	return cmd
}

func (c *conversion) run(ctx context.Context, s *session, args []string) error {
	in, err := openSource(ctx, s, c.flags, args[0])
	if err != nil {
		return err
	}
	out, err := openTarget(ctx, s, c.flags, args[1])
	if err != nil {
		return err
	}
	if err := checkApart(in, out.name); err != nil {
		return err
	}
	options, err := c.skipping(in, out)
	if err != nil {
		return err
	}
	work := pipeline(c.flags, in, out)
	if err := c.flags.check("converting " + in.kind + " to " + out.kind); err != nil {
		return err
	}
	switch {
	case c.resume:
		return c.runAsJob(ctx, s, in, out, work, options)
	case c.flags.set.Changed("repository") || c.every != 0:
		return usagef("--repository and --checkpoint-every need --resume")
	}
	if err := checkNew(ctx, out); err != nil {
		return err
	}
	return c.execute(ctx, out, work, options)
}

func (c *conversion) skipping(in source, out target) ([]flow.Option, error) {
	path, given := value[string](c.flags, "rejects")
	limit, limited := value[int64](c.flags, "max-rejects")
	switch {
	case !given && limited:
		return nil, usagef("--max-rejects needs --rejects")
	case !given:
		return nil, nil
	case path == standardStream || localName(path) == out.name:
		return nil, usagef("--rejects needs a file of its own")
	case limit < 0:
		return nil, usagef("--max-rejects cannot be negative")
	case !limited:
		limit = math.MaxInt64
	}
	return []flow.Option{flow.Skip(limit, loader.NDJSON(path))}, checkApart(in, localName(path))
}

func checkNew(ctx context.Context, out target) error {
	if !out.mustBeNew {
		return nil
	}
	exists, err := out.exists(ctx)
	if exists && err == nil {
		return fmt.Errorf("%s exists; give --append, --replace or --upsert", out.name)
	}
	return err
}

func (c *conversion) execute(ctx context.Context, out target, work flow.Flow, options []flow.Option) error {
	report, err := work.Run(ctx, append(options, c.watch(out.name == "")...)...)
	if !isClosedPipe(err) {
		c.printNotes()
	}
	if err != nil {
		return err
	}
	if skipped := report.Counts.Skipped; skipped > 0 {
		path, _ := value[string](c.flags, "rejects")
		say("set %s aside in %s", count(skipped, "bad row"), path)
	}
	if out.name != "" {
		c.note("wrote %s", count(report.Counts.Written, "row"))
	}
	return nil
}
