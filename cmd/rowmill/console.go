package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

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

// watch returns the options that show a run's progress, and keep what its source detects.
func (c *console) watch() []flow.Option {
	if c.quiet {
		return nil
	}
	return []flow.Option{flow.Observe(progress.Show()), flow.OnNote(func(note string) {
		if !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	})}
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
