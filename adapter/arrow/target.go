package arrow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A target stages the messages of a file. If the types are left to the rows, it stages frames,
// and makes the messages when it has seen them all.
type target struct {
	staging *storage.Staging
	schema  rows.Schema
	options []ipc.Option
	stream  bool
	loose   bool
	whole   bool // one writer makes the file as it will be published
}

func newTarget(staging *storage.Staging, setup loader.Setup, options []ipc.Option, stream bool) *target {
	loose := setup.Schema.IsOpen() || slices.ContainsFunc(setup.Schema.Fields(), isMixed)
	return &target{staging, setup.Schema, options, stream, loose, !loose && setup.Partitions == 1}
}

// A part is what one partition has staged.
type part struct {
	variants.Catalog                 // if the target is loose
	Schema           rows.Schema     `json:"schema"`
	Data             storage.Content `json:"data"`
	// Index has a block for each message or frame of Data.
	Index storage.Content `json:"index"`
}

var partFormat = stored.Format[part]{Name: "position of an Arrow loader", Version: 1}

func (t *target) part(position loader.Position) (part, error) {
	p, err := partFormat.Decode(position)
	if err == nil && !t.schema.IsOpen() && !p.Schema.Equal(t.schema) {
		err = fmt.Errorf("an earlier run wrote the columns %v, and this one has %v", p.Schema, t.schema)
	}
	return p, err
}

func (t *target) blocks(ctx context.Context, p part) (list []block, _ error) {
	var index bytes.Buffer
	err := t.staging.Copy(ctx, &index, p.Index, 0, p.Index.Size())
	for index.Len() >= blockSize {
		list = append(list, blockAt(index.Next(blockSize)))
	}
	return list, err
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// serialize returns a message, and the size of what comes before its body.
func serialize(a *rows.Arena, payload ipc.Payload) (message []byte, header int64) {
	defer payload.Release()
	var size counter
	n, _ := payload.WritePayload(&size) // neither writer fails
	out := bytes.NewBuffer(rows.Alloc[byte](a, int(size))[:0])
	_, _ = payload.WritePayload(out)
	return out.Bytes(), int64(n)
}

func (t *target) message(a *rows.Arena, chunk rows.Rows) (message []byte, header int64, err error) {
	payload, err := ipc.GetRecordBatchPayload(chunk.RecordBatch(), t.options...)
	if err != nil {
		return nil, 0, err
	}
	message, header = serialize(a, payload)
	return message, header, nil
}

func schemaMessage(schema rows.Schema) []byte {
	message, _ := serialize(nil, ipc.GetSchemaPayload(schemaOf(schema), memory.DefaultAllocator))
	return message
}

// head returns what comes before the batches.
func (t *target) head(schema rows.Schema) []byte {
	if t.stream {
		return schemaMessage(schema)
	}
	return append([]byte(magic+"\x00\x00"), schemaMessage(schema)...)
}

// tail returns what follows the batches, which lie one after another behind the head.
func (t *target) tail(schema rows.Schema, batches []block) []byte {
	if t.stream {
		return []byte(endOfStream)
	}
	var list []byte
	at := int64(len(t.head(schema)))
	for _, b := range batches {
		b.offset = at
		list, at = b.append(list), at+b.header+b.body
	}
	return append([]byte(endOfStream), footerOf(schemaMessage(schema), list)...)
}

func (t *target) Seal(ctx context.Context, finished []loader.Position) (_ storage.File, err error) {
	parts, catalogs := make([]part, len(finished)), make([]variants.Catalog, len(finished))
	for i, position := range finished {
		if parts[i], err = t.part(position); err != nil {
			return storage.File{}, err
		}
		catalogs[i] = parts[i].Catalog
	}
	if t.whole && len(parts) == 1 {
		return t.staging.Seal(ctx, parts[0].Data)
	}
	schema := t.schema
	if t.loose {
		schema = rows.NewSchema(variants.Unite(catalogs...)...)
	}
	return t.staging.Compose(ctx, func(w io.Writer) error { return t.compose(ctx, w, schema, parts) })
}

func (t *target) compose(ctx context.Context, w io.Writer, schema rows.Schema, parts []part) error {
	if _, err := w.Write(t.head(schema)); err != nil {
		return err
	}
	var batches []block
	for _, p := range parts {
		blocks, err := t.blocks(ctx, p)
		if err == nil && !t.loose {
			err = t.staging.Copy(ctx, w, p.Data, 0, p.Data.Size())
		}
		for i := 0; err == nil && t.loose && i < len(blocks); i++ {
			blocks[i], err = t.convert(ctx, w, schema, p, blocks[i])
		}
		if batches = append(batches, blocks...); err != nil {
			return err
		}
	}
	_, err := w.Write(t.tail(schema, batches))
	return err
}

// convert writes a staged frame as a batch of the file's columns.
func (t *target) convert(ctx context.Context, w io.Writer, schema rows.Schema, p part, at block) (block, error) {
	var staged bytes.Buffer
	if err := t.staging.Copy(ctx, &staged, p.Data, at.offset, at.offset+at.body); err != nil {
		return at, err
	}
	chunk, _, err := frame.Read(&staged, p.Data[0].Name, at.body)
	if err != nil {
		return at, err
	}
	merged := make([]rows.Column, schema.Len())
	for k, f := range schema.Fields() {
		if merged[k], err = mergedAs(chunk, f); err != nil {
			return at, fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	message, header, err := t.message(nil, rows.New(nil, chunk.Len(), schema.Names(), merged))
	_, writeErr := w.Write(message)
	return block{header: header, body: int64(len(message)) - header}, errors.Join(err, writeErr)
}

func mergedAs(chunk rows.Rows, f entry.Field) (rows.Column, error) {
	split, err := variants.Split(nil, chunk.ColumnOrNull(f.Name))
	if err != nil {
		return rows.Column{}, err
	}
	return variants.Merge(split, f.Type, chunk.Len())
}
