package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rowmill/rowmill/adapter/progress"
	"github.com/rowmill/rowmill/flow"
)

// say prints a message that --quiet does not silence.
func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "rowmill: "+format+"\n", args...) }

// A console prints the messages that --quiet silences.
type console struct {
	quiet bool
	notes []string // held back while progress shows
}

func newConsole(cmd *cobra.Command) *console {
	var c console
	cmd.Flags().BoolVarP(&c.quiet, "quiet", "q", false, "print no progress and no notes")
	return &c
}

func (c *console) note(format string, args ...any) {
	if !c.quiet {
		say(format, args...)
	}
}

// watch returns the options that keep what a run's source detects, and show its progress unless its rows are in the way.
func (c *console) watch(printsRows bool) []flow.Option {
	options := []flow.Option{flow.OnNote(func(note string) {
		if !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	})}
	if c.quiet || printsRows && term.IsTerminal(int(os.Stdout.Fd())) {
		return options
	}
	return append(options, flow.Observe(progress.Show()))
}

func (c *console) printNotes() {
	for _, note := range c.notes {
		c.note("%s", inFlags(note))
	}
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
