package filescan

import (
	"maps"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/extractor"
)

// Notes collects what scans come upon. The zero value is ready, for any number of goroutines.
type Notes struct {
	mu   sync.Mutex
	seen map[string]bool
}

// Add notes something of a file, once.
func (n *Notes) Add(source, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.seen == nil {
		n.seen = map[string]bool{}
	}
	n.seen[source+": "+text] = true
}

// Sorted returns them all.
func (n *Notes) Sorted() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.seen))
}

// Notes implements [extractor.Noter].
func (f Files) Notes() []extractor.Note { return extractor.NotesOf(f.Set.Notes...) }
