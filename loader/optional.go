package loader

import (
	"context"

	"github.com/rowmill/rowmill/storage"
)

// A Checkpointer is a writer that can go on from the middle after a restart.
type Checkpointer interface {
	// Checkpoint returns once every chunk committed so far is safe.
	Checkpoint(ctx context.Context) (Position, error)
}

// An Informer is a target that has more to tell the run than its loader's [Traits].
type Informer interface {
	Info() Info
}

// Info is what is known of a target only once it is prepared. Every field may be left zero.
type Info struct {
	// Places identifies all that the target writes to, where other loads can reach that by
	// another name, as a table by its views.
	Places []string
	// Clears means that it removes rows from its places that it does not bring.
	// A flow refuses two loads that share a place if either of them clears it.
	Clears bool
	// OneWriter keeps a run from splitting the rows that come to this target.
	OneWriter bool
	// Staging is where its writers stage files. A flow on several machines checks that all
	// have the same, before a row goes there.
	Staging *storage.Staging
	// Leftovers tells a person what an unfinished job keeps outside Staging. It holds no secret.
	Leftovers string
	// TablePrefix starts the names of those leftovers, and of nothing else, if they are tables.
	TablePrefix string
}

// InfoOf returns what a target has to tell, if anything.
func InfoOf(target Target) Info {
	if informer, ok := target.(Informer); ok {
		return informer.Info()
	}
	return Info{}
}
