package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

const (
	maxGroupRows   = 128 << 10
	maxGroupBytes  = 16 << 20
	minGroupBytes  = 256 << 10
	maxGroupsAhead = 8
	sampleBytes    = 256 << 10 // from which the size of a full group is guessed
)

// A pace is what each writer may use of the run's cores and memory.
type pace struct {
	workers    int
	ahead      int // row groups that may be encoded while the next is filled
	groupBytes int
}

func paceOf(setup loader.Setup) pace {
	const held = 3 // times its values: room to grow, and the encoded pages
	writers := max(min(setup.Partitions, setup.Workers), 1)
	p := pace{workers: max(setup.Workers/writers, 1), groupBytes: maxGroupBytes}
	p.ahead = min(p.workers/2, maxGroupsAhead)
	if setup.Memory > 0 {
		share := setup.Memory / int64(held*writers)
		p.ahead = min(p.ahead, int(max(share/maxGroupBytes-1, 1)))
		p.groupBytes = int(min(max(share/int64(p.ahead+1), minGroupBytes), maxGroupBytes))
	}
	return p
}

// A group is a row group in memory.
type group struct {
	buffers            [][]*buffer // by variant and leaf
	rows, size, leaves int
	maxSize            int
	done               chan struct{} // closed once it is written, or err is set
	err                error
}

func (g *group) cover(nodes []*node) {
	for _, n := range nodes[len(g.buffers):] {
		g.buffers, g.leaves = append(g.buffers, newBuffers(n)), g.leaves+len(n.leaves)
	}
}

func newBuffers(n *node) []*buffer {
	buffers := make([]*buffer, len(n.leaves))
	for k, l := range n.leaves {
		buffers[k] = &buffer{leaf: l}
	}
	return buffers
}

// add appends one variant of a chunk of n rows.
func (g *group) add(nodes []*node, variant int, stripes []stripe, n int) {
	g.cover(nodes)
	for k, b := range g.buffers[variant] {
		b.addNullsUpTo(g.rows)
		b.add(&stripes[k], n)
	}
}

// end follows the variants of a chunk.
func (g *group) end(nodes []*node, n, size int) {
	g.cover(nodes)
	wasSmall := g.size < sampleBytes
	if g.rows, g.size = g.rows+n, g.size+size; wasSmall && g.size >= sampleBytes {
		factor := min(maxGroupRows/float64(g.rows), float64(g.maxSize)/float64(g.size))
		for _, b := range slices.Concat(g.buffers...) {
			b.reserve(factor)
		}
	}
}

// A groupWriter encodes full row groups in the background, and stages them in order.
type groupWriter struct {
	data, index *storage.Appender
	codec       format.CompressionCodec
	groups      []groupMeta // that are staged
	filling     *group
	pending     []*group
	pace
	err error
}

func (t *target) openGroups(ctx context.Context, earlier part) (w *groupWriter, err error) {
	w = &groupWriter{codec: t.codec, pace: paceOf(t.setup)}
	w.filling = &group{maxSize: w.groupBytes}
	if w.groups, err = t.readIndex(ctx, earlier); err != nil {
		return nil, err
	}
	if w.data, err = t.staging.Append(ctx, earlier.Data); err != nil {
		return nil, err
	}
	if w.index, err = t.staging.Append(ctx, earlier.Index); err != nil {
		return nil, errors.Join(err, w.data.Close())
	}
	return w, nil
}

func (t *target) readIndex(ctx context.Context, p part) (groups []groupMeta, _ error) {
	var index bytes.Buffer
	if err := t.staging.Copy(ctx, &index, p.Index, 0, p.Index.Size()); err != nil {
		return nil, err
	}
	for rest := index.Bytes(); len(rest) > 0; {
		var group groupMeta
		size, err := unmarshal(rest, &group)
		if err != nil {
			return nil, fmt.Errorf("the staged list of row groups is damaged: %w", err)
		}
		groups, rest = append(groups, group), rest[size:]
	}
	return groups, nil
}

// groupWithRoom returns the group to which a chunk of n rows belongs.
func (w *groupWriter) groupWithRoom(n, size int) (*group, error) {
	if g := w.filling; g.rows+n > maxGroupRows || g.size+size+(g.rows+n)*g.leaves > g.maxSize {
		w.send()
	}
	return w.filling, w.err
}

// send starts on the group that is being filled, and takes another.
func (w *groupWriter) send() {
	g, next := w.filling, &group{maxSize: w.groupBytes}
	if g.rows == 0 || w.err != nil {
		return
	}
	var before *group
	if len(w.pending) > 0 {
		before = w.pending[len(w.pending)-1]
	}
	w.pending = append(w.pending, g)
	g.done = make(chan struct{})
	go func() {
		defer close(g.done)
		g.err = w.stage(g, before)
	}()
	if len(w.pending) > w.ahead {
		old := w.awaitOldest()
		next.buffers, next.leaves = old.buffers, old.leaves
	}
	w.filling = next
}

func (w *groupWriter) awaitOldest() *group {
	g := w.pending[0]
	if <-g.done; w.err == nil {
		w.err = g.err
	}
	w.pending = slices.Delete(w.pending, 0, 1)
	return g
}

// drain returns once every row is staged.
func (w *groupWriter) drain() error {
	w.send()
	for len(w.pending) > 0 {
		w.awaitOldest()
	}
	return w.err
}

func (w *groupWriter) close() error {
	for len(w.pending) > 0 {
		w.awaitOldest()
	}
	return errors.Join(w.data.Close(), w.index.Close())
}

// stage encodes g, and writes it once the group before it is written.
func (w *groupWriter) stage(g, before *group) error {
	buffers := slices.Concat(g.buffers...)
	err := w.encodeAll(buffers, g.rows)
	if before != nil {
		if <-before.done; before.err != nil {
			return before.err
		}
	}
	meta := groupMeta{NumRows: int64(g.rows), FileOffset: w.data.Size()}
	for _, b := range buffers {
		if err == nil {
			err = appendChunk(w.data, &meta, b.meta, b.encoded)
		}
		b.reset()
	}
	if err != nil {
		return err
	}
	w.groups = append(w.groups, meta)
	record, err := thrift.Marshal(protocol, &meta)
	if err == nil {
		_, err = w.index.Write(record)
	}
	return err
}

// encodeAll begins with the largest, so that the cores finish together.
func (w *groupWriter) encodeAll(buffers []*buffer, rows int) error {
	var workers errgroup.Group
	workers.SetLimit(w.workers)
	for _, b := range slices.SortedFunc(slices.Values(buffers), func(b, c *buffer) int { return len(c.data) - len(b.data) }) {
		workers.Go(func() error { return b.encode(rows, w.codec) })
	}
	return workers.Wait()
}

// appendChunk writes a column chunk, from wherever its metadata had it, at the end of a row group.
func appendChunk(w io.Writer, group *groupMeta, meta chunkMeta, pages []byte) error {
	start, dictionary := group.FileOffset+group.TotalCompressedSize, meta.DataPageOffset-meta.DictionaryPageOffset
	if meta.DictionaryPageOffset = start; !slices.Contains(meta.Encoding, format.RLEDictionary) {
		meta.DictionaryPageOffset, dictionary = 0, 0
	}
	meta.DataPageOffset = start + dictionary
	group.Columns = append(group.Columns, columnChunk{MetaData: meta})
	group.TotalCompressedSize += meta.TotalCompressedSize
	group.TotalByteSize += meta.TotalUncompressedSize
	_, err := w.Write(pages)
	return err
}
