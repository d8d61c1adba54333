// Rowmill converts and inspects tables in files, databases and search indices, and operates jobs.
//
//	rowmill show orders.csv
//	rowmill convert orders.csv orders.parquet
//	rowmill jobs list
//
// Run "rowmill help" for the rest.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses. The last two are those that a shell gives for SIGINT and SIGPIPE.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	signal.Ignore(syscall.SIGPIPE) // so that the run fails, and removes what it has staged
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process

	root := rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	_, started := errors.AsType[actionError](err)
	_, misused := errors.AsType[usageError](err)
	secrets := append(slices.Clip(args), os.Getenv(repositoryVariable))
	switch {
	case err == nil:
		return 0
	case isClosedPipe(err):
		return exitClosedPipe
	case ctx.Err() != nil:
		say("interrupted")
		return exitInterrupted
	case misused || !started:
		say("%s\nRun '%s --help' for usage.", hideSecrets(err.Error(), secrets), cmd.CommandPath())
		return exitUsage
	}
	say("%s", inFlags(hideSecrets(err.Error(), secrets)))
	return exitFailed
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "rowmill",
		Short: "Convert and inspect tables in files, databases and search indices",
		Example: `  rowmill show orders.csv
  rowmill convert orders.csv orders.parquet
  rowmill convert 'logs/*.ndjson.gz' postgres://localhost/shop#events --resume`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.AddCommand(convertCommand(), showCommand(), schemaCommand(), describeCommand(), jobsCommand())
	return root
}

// A usageError is a mistake in the arguments.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An actionError comes from a command's work. Any other is from parsing its arguments.
type actionError struct{ error }

func (e actionError) Unwrap() error { return e.error }

// A session closes what a command has opened, when the command ends.
type session struct{ closers []func() error }

func (s *session) onEnd(closer func() error) { s.closers = append(s.closers, closer) }

func (s *session) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func action(do func(ctx context.Context, s *session, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		var s session
		err := do(cmd.Context(), &s, args)
		if err = errors.Join(err, s.close()); err != nil {
			return actionError{err}
		}
		return nil
	}
}

// takes requires exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("%d arguments are too many; put a glob in quotes, so that the shell leaves it alone", len(args))
		}
		return nil
	}
}

// isClosedPipe reports whether the reader of standard output has gone, and not that of a socket.
func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // on Windows
	write, ok := errors.AsType[*fs.PathError](err)
	return ok && write.Path == os.Stdout.Name() && (errors.Is(write, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(write, brokenPipe) || errors.Is(write, noData)))
}
