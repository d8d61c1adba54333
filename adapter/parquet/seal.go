package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func (t *target) Seal(ctx context.Context, finished []loader.Position) (_ storage.File, err error) {
	parts := make([]part, len(finished))
	for i, position := range finished {
		if parts[i], err = t.part(position); err != nil {
			return storage.File{}, err
		}
	}
	if len(parts) == 1 && parts[0].Whole {
		return t.staging.Seal(ctx, parts[0].Data)
	}
	return t.staging.Compose(ctx, func(w io.Writer) error { return t.compose(ctx, w, parts) })
}

// A composer writes the staged row groups as one file, under all their columns.
type composer struct {
	*target
	out     io.Writer
	offset  int64
	columns []*node
	groups  []groupMeta
	pages   bytes.Buffer // of the staged row group in hand
}

func (t *target) compose(ctx context.Context, w io.Writer, parts []part) (err error) {
	catalogs := make([]variants.Catalog, len(parts))
	for i, p := range parts {
		catalogs[i] = p.Catalog
	}
	fields := variants.Unite(catalogs...)
	c := &composer{target: t, out: w, offset: int64(len(magic)), columns: make([]*node, len(fields))}
	for k, f := range fields {
		if c.columns[k], err = layOut(f); err != nil {
			return fmt.Errorf("column %q: %w", f.Name, err)
		}
	}
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	for _, p := range parts {
		if err := c.addPart(ctx, p); err != nil {
			return err
		}
	}
	return writeFooter(w, fields, c.groups)
}

func (c *composer) addPart(ctx context.Context, p part) error {
	groups, err := c.readIndex(ctx, p)
	if err != nil {
		return err
	}
	variants, leaves := map[string][]*node{}, 0
	for _, v := range p.Variants {
		n, err := layOut(v.Field)
		if err != nil {
			return err
		}
		for _, l := range n.leaves {
			l.index, leaves = leaves, leaves+1
		}
		if v.Filled {
			variants[v.Name] = append(variants[v.Name], n)
		}
	}
	for _, staged := range groups {
		c.pages.Reset()
		if err := c.staging.Copy(ctx, &c.pages, p.Data, staged.FileOffset, staged.FileOffset+staged.TotalCompressedSize); err != nil {
			return err
		}
		group := groupMeta{NumRows: staged.NumRows, FileOffset: c.offset}
		for _, n := range c.columns {
			present := slices.DeleteFunc(slices.Clone(variants[n.Name]), func(v *node) bool { return v.leaves[0].index >= len(staged.Columns) })
			if err := c.addColumn(&group, n, &staged, present); err != nil {
				return fmt.Errorf("column %q: %w", n.Name, err)
			}
		}
		c.groups, c.offset = append(c.groups, group), c.offset+group.TotalCompressedSize
	}
	return nil
}

// addColumn copies a column's pages if they are of its final type, and else encodes them again.
func (c *composer) addColumn(group *groupMeta, n *node, staged *groupMeta, variants []*node) (err error) {
	if len(variants) == 1 && variants[0].Type.Equal(n.Type) {
		for _, l := range variants[0].leaves {
			meta := staged.Columns[l.index].MetaData
			pages := c.pages.Bytes()[chunkStart(&meta)-staged.FileOffset:][:meta.TotalCompressedSize]
			if err := appendChunk(c.out, group, meta, pages); err != nil {
				return err
			}
		}
		return nil
	}
	merged, err := c.merge(staged, variants, n.Type)
	if err != nil {
		return err
	}
	stripes, err := n.shred(nil, &merged)
	if err != nil {
		return err
	}
	e := newEncoder(c.codec)
	defer e.release()
	for k, b := range newBuffers(n) {
		b.add(&stripes[k], merged.Len)
		if err := e.encode(b, merged.Len, new(dictionary).number(&e.arena, &e.scratch, b, 1)); err != nil {
			return err
		}
		if err := e.writeChunk(c.out, group, b.leaf, &b.encoded); err != nil {
			return err
		}
	}
	return nil
}

func (c *composer) merge(staged *groupMeta, nodes []*node, to entry.Type) (_ rows.Column, err error) {
	columns := make([]rows.Column, len(nodes))
	for k, n := range nodes {
		if columns[k], err = c.decode(staged, n); err != nil {
			return columns[k], err
		}
	}
	return variants.Merge(columns, to, int(staged.NumRows))
}

func (c *composer) decode(staged *groupMeta, n *node) (rows.Column, error) {
	pages := bytes.NewReader(c.pages.Bytes())
	file := readerAtFunc(func(p []byte, offset int64) (int, error) { return pages.ReadAt(p, offset-staged.FileOffset) })
	spans := make([][]span, len(n.leaves))
	for k, l := range n.leaves {
		cursor, err := newCursor(file, staged.FileOffset+pages.Size(), staged, l, new(leafPools))
		if err == nil {
			spans[k], err = cursor.take(int(staged.NumRows))
		}
		if err != nil {
			return rows.Column{}, err
		}
	}
	return n.decode(extractor.Memory{}, spans, int(staged.NumRows))
}

func writeFooter(w io.Writer, fields []entry.Field, groups []groupMeta) (err error) {
	meta := fileMeta{Version: 2, Schema: schemaElements(fields), RowGroups: groups, CreatedBy: "rowmill"}
	for _, group := range groups {
		meta.NumRows += group.NumRows
	}
	if len(fields) == 0 && meta.NumRows > 0 {
		return variants.ErrNoColumns
	}
	for _, e := range meta.Schema {
		if e.Type.Valid {
			meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	if meta.KeyValueMetadata, err = arrowMetadata(fields); err != nil {
		return err
	}
	data, err := thrift.Marshal(protocol, &meta)
	if err != nil {
		return err
	} else if len(data) > math.MaxInt32 {
		return errors.New("the footer would pass 2 GiB: there are too many row groups and columns")
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint32(data, uint32(len(data))), magic...))
	return err
}
