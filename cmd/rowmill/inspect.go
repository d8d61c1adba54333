package main

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowmill/rowmill/flow"
)

// shownRows is how many rows "show" prints, unless there is a --limit.
const shownRows = 20

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show IN",
		Short: "Print the first rows as a table: 20, or as many as --limit says",
		Example: `  rowmill show orders.csv
  rowmill show pages.json --pointer /data --select id,name --limit 5`,
	}
	inspect(cmd, func(ctx context.Context, f *flags, in source, options []flow.Option) (io.WriterTo, error) {
		n, given := limit(f)
		if !given {
			n = shownRows
		}
		return columnsOf(f, allRows(in)).Head(ctx, n, options...)
	})
	return cmd
}

func schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema IN",
		Short: "List the columns and their types",
		Example: `  rowmill schema orders.parquet
  rowmill schema export.csv --day-first --json`,
	}
	jsonFlag(cmd.Flags())
	inspect(cmd, func(ctx context.Context, f *flags, in source, options []flow.Option) (io.WriterTo, error) {
		return rowsOf(f, in).Columns(ctx, options...)
	})
	return cmd
}

func describeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe IN",
		Short: "Sum up each column: nulls, distinct values, range and spread",
		Example: `  rowmill describe orders.csv
  rowmill describe postgres://localhost/shop#orders --select price,country --json`,
	}
	jsonFlag(cmd.Flags())
	inspect(cmd, func(ctx context.Context, f *flags, in source, options []flow.Option) (io.WriterTo, error) {
		return rowsOf(f, in).Describe(ctx, options...)
	})
	return cmd
}

// A look returns what to print about a source.
type look func(context.Context, *flags, source, []flow.Option) (io.WriterTo, error)

// inspect makes cmd print a look at its IN.
func inspect(cmd *cobra.Command, look look) {
	f := readFlags(cmd)
	out := newConsole(cmd)
	cmd.Long = cmd.Short + ". IN is one of:\n" + placesHelp
	cmd.Args = takes("IN")
	cmd.RunE = action(func(ctx context.Context, s *session, args []string) error {
		in, err := openSource(ctx, s, f, args[0])
		if err != nil {
			return err
		}
		rowsOf(f, in) // asks for its flags, so that all are checked before a row is read
		if err := f.check("reading " + in.kind); err != nil {
			return err
		}
		result, err := look(ctx, f, in, out.watch(false))
		if out.printNotes(); err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(result)
		}
		_, err = result.WriteTo(os.Stdout)
		return err
	})
}

func jsonFlag(set *pflag.FlagSet) { set.Bool("json", false, "print JSON") }

func wantsJSON(cmd *cobra.Command) bool {
	wanted, err := cmd.Flags().GetBool("json")
	return wanted && err == nil
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
