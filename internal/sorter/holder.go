package sorter

import (
	"context"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/rowwise"
	"github.com/rowmill/rowmill/rows"
)

// maxSlab is the most memory that is made at once. It is enough to be mapped in huge pages.
const maxSlab = 32 << 20

// A Holder keeps rows in memory, unsorted and packed, for as long as they are flat, alike and within
// the space's memory. If that is all of them, they need no runs and are moved only once more.
// It is safe for concurrent use.
type Holder struct {
	Sorter
	mu     sync.Mutex
	layout *rowwise.Layout // of the first chunk
	full   bool
	size   int
	slabs  [][]byte // what is left of those that no call is filling
}

// A Held is one chunk in a [Holder].
type Held struct {
	packed rows.Column
	size   int
}

// NewHolder returns a holder that takes nothing under a limit, where most rows need not be kept at all.
func (s Sorter) NewHolder() *Holder { return &Holder{Sorter: s, full: s.Limit > 0} }

// Hold copies a chunk that has a [KeyColumn]. Once it has refused a chunk, it takes no more.
func (h *Holder) Hold(chunk rows.Rows, scratch *rows.Arena) (Held, bool) {
	if chunk.Uniform() { // the key is to be the first text
		names := slices.DeleteFunc(chunk.Schema().Names(), func(name string) bool { return name == KeyColumn })
		chunk = chunk.Select(slices.Insert(names, 0, KeyColumn)...)
	}
	slab, size := h.takeSlab(chunk)
	if slab == nil {
		return Held{}, false
	}
	held := Held{h.layout.Pack(slab, scratch, chunk), size}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.full {
		h.slabs = append(h.slabs, slab[size:])
	}
	return held, true
}

// takeSlab returns memory with room for the chunk's size, or nil. Two cores never
// fill one slab together, since each would clear the same huge page.
func (h *Holder) takeSlab(chunk rows.Rows) (slab []byte, size int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.layout == nil && !h.full {
		h.layout = rowwise.LayoutOf(chunk)
	}
	if h.full || h.layout == nil || !h.layout.Fits(chunk) || !h.Space.Reserve(int64(h.layout.Size(chunk))) {
		h.full, h.slabs = true, nil
		return nil, 0
	}
	size = h.layout.Size(chunk)
	if last := len(h.slabs) - 1; last >= 0 {
		slab, h.slabs = h.slabs[last], h.slabs[:last]
	}
	if len(slab) < size {
		room := min(h.size/(4*h.Workers), maxSlab)
		slab = grow.Room[byte](nil, max(room-room%size, size))
		slab = slab[:cap(slab)]
	}
	h.size += size
	return slab, size
}

// Release moves held chunks to a writer, in order. After an error it returns those that it has not moved.
func (h *Holder) Release(ctx context.Context, chunks []Held, to *Writer) ([]Held, error) {
	var arena rows.Arena
	for len(chunks) > 0 {
		arena.Reset()
		prepared, err := to.Prepare(h.layout.Unpack(&arena, &arena, &chunks[0].packed, nil))
		if err != nil {
			return chunks, err
		}
		h.Space.Unreserve(int64(chunks[0].size))
		chunks[0], chunks = Held{}, chunks[1:]
		if err := to.Add(ctx, prepared); err != nil {
			return chunks, err
		}
	}
	return nil, nil
}
