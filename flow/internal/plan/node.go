// Package plan turns the calls of a flow into checked stages, and works out what each
// source must read.
package plan

import (
	"fmt"
	"path/filepath"
	"runtime"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A Node is one call of a flow, linked to the calls before it. It is immutable.
// Exactly one of Extractor, Transformer, Loader and Barrier is set.
type Node struct {
	Before *Node
	Site   Site

	Extractor   extractor.Extractor
	Transformer transformer.Transformer
	Loader      loader.Loader
	Barrier     barrier.Operation
	Sides       []*Node // the barrier's other inputs
}

// A Terminal is the loader that hands a flow's rows to its caller. They do not count as written.
type Terminal interface {
	loader.Loader
	// Bind checks the flow's final schema and says which of its columns are needed.
	Bind(in rows.Schema) (barrier.Input, error)
}

// A Fuser is a transformer that some extractors can apply better themselves.
type Fuser interface {
	Fuse(source extractor.Extractor) (extractor.Extractor, bool)
}

func (n *Node) String() string {
	_, terminal := n.Loader.(Terminal)
	switch {
	case n.Extractor != nil:
		return fmt.Sprintf("Extract(%s)", n.Extractor)
	case n.Transformer != nil:
		return n.Transformer.String()
	case n.Barrier != nil:
		return n.Barrier.String()
	case terminal:
		return n.Loader.String()
	}
	return fmt.Sprintf("Load(%s)", n.Loader)
}

// Blame names the call, and the user's line that made it, as the place of err.
func (n *Node) Blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s at %s: %w", n, n.Site, err)
}

// A Site is a line of the user's program.
type Site [1]uintptr

// Caller returns the site of a call: with skip 0, of the call to the function that calls Caller.
func Caller(skip int) (s Site) {
	runtime.Callers(skip+3, s[:])
	return s
}

func (s Site) String() string {
	frame, _ := runtime.CallersFrames(s[:]).Next()
	return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
}
