package sorter

import (
	"bytes"
	"context"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/rowwise"
	"github.com/rowmill/rowmill/rows"
)

const (
	maxRange     = 512 << 10 // stays in a core's own cache while it is sorted
	oversampling = 8         // keys that are drawn for each range
)

// dealt is held rows in ranges of keys. Within a range they are in the order in which they came.
type dealt struct {
	layout *rowwise.Layout
	blocks [][]byte
	refs   []rowwise.Ref
	ends   []int // in refs, by range
	target int   // bytes in a batch

	at, next int // in refs and in ends
}

// Sort returns the rows of held chunks in order of key, and equal keys in order of chunk.
// They still have their [KeyColumn].
func (h *Holder) Sort(ctx context.Context, chunks []Held) (barrier.Batches, error) {
	d := &dealt{layout: h.layout, target: min(h.batchSize(), maxRange)}
	for _, held := range chunks {
		d.blocks = append(d.blocks, held.packed.Data)
	}
	return d.nextBatch, d.deal(ctx, chunks, keys.NewRanges(d.bounds(chunks)), h.Workers)
}

// bounds draws keys that cut the rows into ranges of about the target's bytes.
func (d *dealt) bounds(chunks []Held) (bounds [][]byte) {
	var sample [][]byte
	random, gap := rand.New(rand.NewPCG(1, 0)), d.target/oversampling
	at := gap
	for _, held := range chunks {
		for ; at < len(held.packed.Data); at += 1 + random.IntN(2*gap) {
			after, _ := slices.BinarySearch(held.packed.Offsets, int32(at+1))
			sample = append(sample, d.layout.FirstText(held.packed.Bytes(after-1)))
		}
		at -= len(held.packed.Data)
	}
	slices.SortFunc(sample, bytes.Compare)
	for i := oversampling; i < len(sample); i += oversampling {
		bounds = append(bounds, bytes.Clone(sample[i]))
	}
	return slices.CompactFunc(bounds, bytes.Equal)
}

// A dealer deals out some of the chunks, on one core.
type dealer struct {
	from, to int
	ids      []int32 // each row's range
	places   []int   // by range: its count of rows, and then where the next goes
}

func (d *dealt) deal(ctx context.Context, chunks []Held, ranges *keys.Ranges, workers int) error {
	dealers := make([]dealer, max(min(workers, len(chunks), ranges.Len()), 1))
	err := barrier.InParallel(ctx, len(dealers), len(dealers), func(_ context.Context, k int) error {
		dealers[k] = dealer{from: k * len(chunks) / len(dealers), to: (k + 1) * len(chunks) / len(dealers)}
		dealers[k].count(d.layout, chunks, ranges)
		return nil
	})
	if err != nil {
		return err
	}
	total := 0
	for id := range ranges.Len() {
		for _, s := range dealers {
			s.places[id], total = total, total+s.places[id]
		}
		d.ends = append(d.ends, total)
	}
	d.refs = grow.Room(d.refs, total)[:total]
	return barrier.InParallel(ctx, len(dealers), len(dealers), func(_ context.Context, k int) error {
		dealers[k].place(chunks, d.refs)
		return nil
	})
}

func (s *dealer) count(layout *rowwise.Layout, chunks []Held, ranges *keys.Ranges) {
	total := 0
	for _, held := range chunks[s.from:s.to] {
		total += held.packed.Len
	}
	s.ids, s.places = grow.Room(s.ids, total)[:total], make([]int, ranges.Len())
	var arena rows.Arena
	ids := s.ids
	for _, held := range chunks[s.from:s.to] {
		arena.Reset()
		copied := rows.ConcatColumns(&arena, []rows.Column{held.packed}) // read straight through, it comes much faster than in jumps
		ranges.Find(&arena, new(layout.FirstTexts(&arena, &copied)), ids)
		cluster(&arena, &held.packed, &copied, ids[:held.packed.Len], ranges.Len())
		for _, id := range ids[:held.packed.Len] {
			s.places[id]++
		}
		ids = ids[held.packed.Len:]
	}
}

// cluster fills a block from its copy, with the rows of each range together. Fetching them later
// then takes one trip to memory for several rows. They keep their order, and ids follows them.
func cluster(a *rows.Arena, block, copied *rows.Column, ids []int32, ranges int) {
	shift, coarse := max(bits.Len(uint(ranges))-bits.Len(uint(len(ids))), 0), ids
	if shift > 0 { // there are more ranges than rows
		coarse = rows.Alloc[int32](a, len(ids))
		for row, id := range ids {
			coarse[row] = id >> shift
		}
	}
	_, order := keys.Members(a, coarse, ranges>>shift+1)
	copy(ids, rows.Gather(a, ids, order))
	end := 0
	for i, row := range order {
		end += copy(block.Data[end:], copied.Bytes(int(row)))
		block.Offsets[i+1] = int32(end)
	}
}

func (s dealer) place(chunks []Held, refs []rowwise.Ref) {
	for k := s.from; k < s.to; k++ {
		packed := &chunks[k].packed
		for row, id := range s.ids[:packed.Len] {
			refs[s.places[id]] = rowwise.RefTo(k, packed.Offsets, row)
			s.places[id]++
		}
		s.ids = s.ids[packed.Len:]
	}
}

// nextBatch takes the equal keys of an odd range, which may end anywhere, and then the whole range after it.
func (d *dealt) nextBatch(context.Context) (barrier.Batch, error) {
	from, size := d.at, 0
	for d.next < len(d.ends) && size < d.target {
		if end := d.ends[d.next]; d.at == end {
			d.next++
		} else if d.next%2 == 0 {
			d.at, size = end, d.target
		} else {
			d.at, size = d.at+1, size+int(d.refs[d.at].Size)
		}
	}
	refs := d.refs[from:d.at]
	if len(refs) == 0 {
		return barrier.Batch{}, io.EOF
	}
	return barrier.Batch{Len: len(refs), Build: func(a, scratch *rows.Arena) (rows.Rows, error) {
		packed := rowwise.Gather(scratch, d.blocks, refs)
		order := keys.Order(scratch, new(d.layout.FirstTexts(scratch, &packed)))
		return d.layout.Unpack(a, scratch, &packed, order), nil
	}}, nil
}
