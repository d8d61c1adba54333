package parquet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

const (
	maxGroupRows  = 128 << 10
	maxGroupBytes = 16 << 20 // before encoding
	minGroupBytes = 256 << 10
	maxBatchRows  = maxGroupRows / 4
	batchBytes    = 2 << 20
	leafBytes     = 16 << 10 // in a batch, so that wide rows still make pages of some size
	maxAhead      = 16
)

// A pace is what each writer may use of the run's cores and memory.
type pace struct {
	ahead      int // batches that may be encoded while the next is filled
	groupBytes int
}

func paceOf(setup loader.Setup) pace {
	writers := max(min(setup.Partitions, setup.Workers), 1)
	p := pace{ahead: min(setup.Workers/writers, maxAhead), groupBytes: maxGroupBytes}
	if setup.Memory > 0 { // a third each for the group, the batches, and their room to grow
		share := setup.Memory / int64(3*writers)
		p = pace{int(min(int64(p.ahead), share/batchBytes/2)), int(min(max(share, minGroupBytes), maxGroupBytes))}
	}
	if p.ahead == 1 && setup.Workers <= writers {
		p.ahead = 0
	}
	return p
}

// A groupWriter encodes full batches in the background, and stages them in order, as row groups.
type groupWriter struct {
	pace
	codec        format.CompressionCodec
	filling      *batch
	pending      []*batch
	dictionaries []*dictionary // by leaf
	rows, bytes  int           // that were sent for the last row group
	err          error

	// These belong to the oldest pending batch.
	data, index *storage.Appender
	groups      []groupMeta // that are staged
	open        []openChunk // of the next
	openRows    int
}

type openChunk struct {
	leaf *leaf
	stretch
}

func (t *target) openGroups(ctx context.Context, earlier part) (w *groupWriter, err error) {
	w = &groupWriter{codec: t.codec, pace: paceOf(t.setup), filling: new(batch)}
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

// batchWithRoom returns the batch to which a chunk of n rows belongs.
func (w *groupWriter) batchWithRoom(n, size int) (*batch, error) {
	b := w.filling
	if b.rows+n > maxBatchRows || b.bytes()+size+n*b.leaves > min(max(batchBytes, b.leaves*leafBytes), w.groupBytes/2) {
		w.send(false)
	}
	return w.filling, w.err
}

// send starts on the batch that is being filled, and takes another.
func (w *groupWriter) send(last bool) {
	b, next := w.filling, new(batch)
	if b.rows == 0 || w.err != nil {
		return
	}
	w.place(b, last)
	var before *batch
	if len(w.pending) > 0 {
		before = w.pending[len(w.pending)-1]
	}
	w.pending = append(w.pending, b)
	b.numbered, b.done = make(chan struct{}, b.leaves), make(chan struct{})
	dictionaries := w.dictionaries
	go func() {
		defer close(b.done)
		b.err = w.stage(b, dictionaries, before)
	}()
	if len(w.pending) > w.ahead {
		old := w.awaitOldest()
		next.buffers, next.leaves = old.buffers, old.leaves
	}
	w.filling = next
}

// place puts a batch in the last row group, unless that is full or lacks some of its leaves.
func (w *groupWriter) place(b *batch, last bool) {
	b.first = w.rows == 0 || w.rows+b.rows > maxGroupRows || w.bytes+b.bytes() > w.groupBytes || b.leaves > len(w.dictionaries)
	if b.first {
		w.rows, w.bytes = 0, 0
	}
	for len(w.dictionaries) < b.leaves {
		w.dictionaries = append(w.dictionaries, new(dictionary))
	}
	if w.rows, w.bytes, b.growth = w.rows+b.rows, w.bytes+b.bytes(), 1; !last {
		b.growth = max(min(maxGroupRows/float64(w.rows), float64(w.groupBytes)/float64(w.bytes)), 1)
	}
}

func (w *groupWriter) awaitOldest() *batch {
	b := w.pending[0]
	if <-b.done; w.err == nil {
		w.err = b.err
	}
	w.pending = slices.Delete(w.pending, 0, 1)
	return b
}

func (w *groupWriter) awaitAll() {
	for len(w.pending) > 0 {
		w.awaitOldest()
	}
}

// drain ends the row group, and returns once every row is staged.
func (w *groupWriter) drain() error {
	w.send(true)
	if w.awaitAll(); w.err == nil {
		e := newEncoder(w.codec)
		defer e.release()
		w.rows, w.err = 0, w.writeGroup(e)
	}
	return w.err
}

func (w *groupWriter) close() error {
	w.awaitAll()
	return errors.Join(w.data.Close(), w.index.Close())
}

// stage encodes a batch, and adds it to its row group after the batch before it.
func (w *groupWriter) stage(b *batch, dictionaries []*dictionary, before *batch) error {
	e := newEncoder(w.codec)
	defer e.release()
	err := b.encode(e, dictionaries, before)
	if before != nil {
		<-before.done
		err = cmp.Or(before.err, err)
	}
	if err == nil && b.first {
		err = w.writeGroup(e)
	}
	if err != nil {
		return err
	}
	for k, own := range slices.Concat(b.buffers...) {
		if k == len(w.open) {
			w.open = append(w.open, openChunk{leaf: own.leaf})
		}
		w.open[k].extend(&own.encoded)
		own.reset()
	}
	w.openRows += b.rows
	return nil
}

func (w *groupWriter) writeGroup(e *encoder) error {
	if w.openRows == 0 {
		return nil
	}
	meta := groupMeta{NumRows: int64(w.openRows), FileOffset: w.data.Size()}
	for k := range w.open {
		if err := e.writeChunk(w.data, &meta, w.open[k].leaf, &w.open[k].stretch); err != nil {
			return err
		}
		w.open[k].reset()
	}
	w.groups, w.openRows = append(w.groups, meta), 0
	record, err := thrift.Marshal(protocol, &meta)
	if err == nil {
		_, err = w.index.Write(record)
	}
	return err
}
