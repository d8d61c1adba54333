package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A writer takes chunks apart on the engine's workers, and collects them into row groups.
type writer struct {
	*target
	variants.Catalog
	byName map[string][]int // positions in Variants
	nodes  []*node          // of Variants
	out    *groupWriter

	mu      sync.Mutex
	layouts map[string][]*node // by name, of every type that Encode has met
}

func (t *target) Open(ctx context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	var earlier part
	if from != nil {
		if earlier, err = t.part(from); err != nil {
			return nil, err
		}
	} else {
		earlier.Catalog = variants.Declared(t.setup.Schema)
	}
	w := &writer{target: t, byName: map[string][]int{}, layouts: map[string][]*node{}}
	w.addNames(earlier.Names)
	for _, v := range earlier.Variants {
		n, err := w.layOut(v.Field)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", v.Name, err)
		}
		w.addVariant(v, n)
	}
	if w.out, err = t.openGroups(ctx, earlier); err != nil {
		return nil, err
	}
	if from == nil {
		if _, err := io.WriteString(w.out.data, magic); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

func (w *writer) layOut(f entry.Field) (*node, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, n := range w.layouts[f.Name] {
		if n.Type.Equal(f.Type) {
			return n, nil
		}
	}
	f = variants.Own(f)
	n, err := layOut(f)
	if err == nil {
		n.Type = f.Type // which may spell it otherwise than the file does
		w.layouts[f.Name] = append(w.layouts[f.Name], n)
	}
	return n, err
}

func (w *writer) addNames(names []string) {
	for _, name := range names {
		if _, known := w.byName[name]; !known {
			name = strings.Clone(name)
			w.Names, w.byName[name] = append(w.Names, name), nil
		}
	}
}

func (w *writer) addVariant(v variants.Variant, n *node) int {
	k := len(w.Variants)
	w.Variants, w.nodes, w.byName[n.Name] = append(w.Variants, v), append(w.nodes, n), append(w.byName[n.Name], k)
	return k
}

// A shredded is one variant of a chunk's column.
type shredded struct {
	node    *node
	stripes []stripe
	filled  bool
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	columns, err := w.shredAll(scratch, chunk)
	if err != nil {
		chunk = w.withoutFailures(chunk, fail)
		if columns, err = w.shredAll(scratch, chunk); err != nil {
			return nil, err
		}
	}
	size := 0
	for _, s := range slices.Concat(columns...) {
		for k := range s.stripes {
			size += s.stripes[k].values.Size() + len(s.stripes[k].def)
		}
	}
	return func(_ context.Context, receipt loader.Receipt) error {
		if chunk.Len() == 0 {
			return nil
		}
		batch, err := w.out.batchWithRoom(chunk.Len(), size)
		if err != nil {
			return err
		}
		w.addNames(chunk.Keys())
		for _, column := range columns {
			var used []int
			for _, s := range column {
				k := w.variantFor(s, used)
				used = append(used, k)
				batch.add(w.nodes, k, s.stripes, chunk.Len())
			}
		}
		batch.end(w.nodes, chunk.Len(), size)
		receipt.Written(chunk.Len())
		return nil
	}, nil
}

// withoutFailures tries the rows one by one, to find those that cannot be written.
func (w *writer) withoutFailures(chunk rows.Rows, fail rows.Fail) rows.Rows {
	var good []int32
	for i := range int32(chunk.Len()) {
		if _, err := w.shredAll(nil, chunk.Take([]int32{i})); err == nil {
			good = append(good, i)
		} else if !fail(int(i), err) {
			break
		}
	}
	return chunk.Take(good)
}

// shredAll returns the variants of each of the chunk's keys.
func (w *writer) shredAll(a *rows.Arena, chunk rows.Rows) (columns [][]shredded, _ error) {
	for _, name := range chunk.Keys() {
		column, err := w.shred(a, name, chunk.ColumnOrNull(name))
		if err != nil {
			return nil, rows.InColumn(err, name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (w *writer) shred(a *rows.Arena, name string, c rows.Column) ([]shredded, error) {
	declared, err := w.setup.Schema.Type(name)
	if err == nil && !w.setup.Schema.IsOpen() && variants.Storable(declared) {
		c, err = cast.All(a, &c, declared)
	}
	if err != nil {
		return nil, err
	}
	split, err := variants.Split(a, c)
	list := make([]shredded, len(split))
	for k := 0; err == nil && k < len(split); k++ {
		v, s := &split[k], &list[k]
		s.filled = v.Valid == nil || v.Valid.Count(v.Len) > 0
		if s.node, err = w.layOut(entry.Field{Name: name, Type: v.Type}); err == nil {
			s.stripes, err = s.node.shred(a, v)
		}
	}
	return list, err
}

// variantFor finds or adds the variant for s, other than those that its chunk has used.
func (w *writer) variantFor(s shredded, used []int) int {
	for _, k := range w.byName[s.node.Name] {
		if w.nodes[k] == s.node && !slices.Contains(used, k) {
			w.Variants[k].Filled = w.Variants[k].Filled || s.filled
			return k
		}
	}
	return w.addVariant(variants.Variant{Field: s.node.Field, Filled: s.filled}, s.node)
}

// Checkpoint ends the row group, since only whole ones can be staged.
func (w *writer) Checkpoint(context.Context) (_ loader.Position, err error) {
	p := part{Catalog: w.Catalog, Schema: w.setup.Schema}
	if err = w.out.drain(); err == nil {
		p.Data, err = w.out.data.Checkpoint()
	}
	if err == nil {
		p.Index, err = w.out.index.Checkpoint()
	}
	return partFormat.Encode(p), err
}

func (w *writer) Finish(context.Context) (_ loader.Position, err error) {
	if err := w.out.drain(); err != nil {
		return nil, err
	}
	fields, groups := variants.Unite(w.Catalog), w.out.groups
	p := part{Catalog: w.Catalog, Schema: w.setup.Schema}
	p.Whole = slices.EqualFunc(fields, fieldsOf(w.nodes), entry.Field.Equal) &&
		(len(groups) == 0 || len(groups[0].Columns) == countLeaves(w.nodes))
	if p.Whole {
		err = writeFooter(w.out.data, fields, groups)
	}
	if err == nil {
		p.Data, err = w.out.data.Finish()
	}
	if err == nil {
		p.Index, err = w.out.index.Finish()
	}
	return partFormat.Encode(p), err
}

func countLeaves(nodes []*node) (count int) {
	for _, n := range nodes {
		count += len(n.leaves)
	}
	return count
}

func (w *writer) Close() error { return w.out.close() }
