package loader

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/regroup"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
)

// maxFolderName is the longest name, in bytes, that the usual file systems take.
const maxFolderName = 255

// A folderWriter stages one partition's rows under their folders.
type folderWriter struct {
	keys    []string
	out     *regroup.Writer
	trial   Writer // finds the rows that the format will refuse, and is never committed to; or nil
	part    folderPart
	columns variants.Columns // of documents, so that all files can have the same
	leaves  sync.Map         // of *leafFolder, by what appendKey makes of the values
}

// A leafFolder is the folder for one value of each key.
type leafFolder struct {
	path  string // ends in a slash, unless there are no keys
	types []entry.Type
	err   error
}

func (t *folderTarget) Open(ctx context.Context, partition int, from Position) (_ Writer, err error) {
	w := &folderWriter{keys: t.partitionBy}
	if w.part, err = t.part(from); err != nil {
		return nil, err
	}
	w.columns.Mix(w.part.Columns...)
	if w.out, err = regroup.Open(ctx, t.staging, w.part.Staged, t.memory()); err != nil {
		return nil, err
	}
	if !t.format.TakesAnyRow {
		if w.trial, err = t.format.Start(t.staging, t.setup).Open(ctx, partition, nil); err != nil {
			return nil, errors.Join(err, w.out.Close())
		}
	}
	return w, nil
}

func (w *folderWriter) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (Commit, error) {
	good := rows.NewBitmap(scratch, chunk.Len(), true)
	drop := func(row int, err error) bool {
		good.Clear(row)
		return fail(row, err)
	}
	if w.trial != nil {
		if _, err := w.trial.Encode(chunk.Keep(func(name string) bool { return !slices.Contains(w.keys, name) }), scratch, drop); err != nil {
			return nil, err
		}
	}
	chunk, err := rows.Concat(chunk) // a copy, to outlast the commit
	if err != nil {
		return nil, err
	}
	chunk = chunk.WithOrigin(nil, 0)
	leaves, of := w.leavesOf(chunk, scratch, good, drop)
	if len(of) < chunk.Len() {
		chunk = chunk.Filter(good).Trim()
	}
	return func(_ context.Context, receipt Receipt) error {
		if len(of) == 0 {
			return nil
		}
		if err := w.add(chunk, leaves, of); err != nil {
			return err
		}
		receipt.Written(len(of))
		return nil
	}, nil
}

func (w *folderWriter) add(chunk rows.Rows, leaves []*leafFolder, of []int32) error {
	labels := make([]string, len(leaves))
	for i, leaf := range leaves {
		labels[i] = leaf.path
		for k, t := range leaf.types {
			uniteKey(&w.part.Keys[k], t)
		}
	}
	if w.part.HasRows = true; w.part.Schema.IsOpen() {
		w.columns.Mix(typedKeys(chunk)...)
	}
	return w.out.Add(chunk, labels, of)
}

func uniteKey(key *entry.Field, t entry.Type) {
	if key.Type.Kind == entry.KindNull {
		key.Type = t
	} else if t.Kind != entry.KindNull && !t.Equal(key.Type) {
		key.Type = entry.AnyType
	}
}

// leavesOf returns the chunk's folders, and which of them each row that stays good is in.
func (w *folderWriter) leavesOf(chunk rows.Rows, scratch *rows.Arena, good rows.Bitmap, drop rows.Fail) (leaves []*leafFolder, of []int32) {
	columns := make([]rows.Column, len(w.keys))
	var key []byte
	for k, name := range w.keys {
		columns[k] = chunk.ColumnOrNull(name)
		key = appendText(key, columns[k].Type.String())
	}
	types, known := len(key), map[string]int32{}
	of = rows.Alloc[int32](scratch, chunk.Len())[:0]
	for row := range chunk.Len() {
		if !good.Get(row) {
			continue
		}
		key = key[:types]
		for k := range columns {
			key = appendKey(key, &columns[k], row)
		}
		at, seen := known[string(key[types:])]
		if !seen {
			leaf := w.leaf(string(key), columns, row)
			if leaf.err != nil {
				drop(row, leaf.err)
				continue
			}
			at, leaves = int32(len(leaves)), append(leaves, leaf)
			known[string(key[types:])] = at
		}
		of = append(of, at)
	}
	return leaves, of
}

// appendKey adds bytes that tell a value from every other of its column.
func appendKey(key []byte, c *rows.Column, row int) []byte {
	width := c.Type.Kind.Width()
	switch {
	case c.IsNull(row):
		return append(key, 0)
	case c.Type.Kind.IsBinary():
		return appendText(append(key, 1), c.Text(row))
	case width > 0:
		return append(append(key, 1), c.Data[row*width:][:width]...)
	}
	v := c.Value(row)
	return appendText(appendText(append(key, 1), v.Type().String()), v.String())
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func (w *folderWriter) leaf(key string, columns []rows.Column, row int) *leafFolder {
	if leaf, ok := w.leaves.Load(key); ok {
		return leaf.(*leafFolder)
	}
	leaf := &leafFolder{types: make([]entry.Type, len(columns))}
	for k := range columns {
		v := columns[k].Value(row)
		name := fileset.FolderName(w.keys[k], v)
		if len(name) > maxFolderName {
			return &leafFolder{err: &rows.ValueError{Column: w.keys[k], Text: strings.Clone(v.String()),
				Err: fmt.Errorf("its folder's name would have %d bytes, and the most is %d", len(name), maxFolderName)}}
		}
		leaf.path += name + "/"
		switch t := columns[k].Type; {
		case v.Kind().IsNested() || !fileset.FitsFolder(v):
			leaf.types[k] = entry.AnyType
		case t.Kind == entry.KindAny:
			leaf.types[k] = v.Type()
		default:
			leaf.types[k] = t
		}
	}
	w.leaves.Store(key, leaf)
	return leaf
}

func (w *folderWriter) Checkpoint(context.Context) (Position, error) {
	return w.position(w.out.Checkpoint())
}

func (w *folderWriter) Finish(context.Context) (Position, error) { return w.position(w.out.Finish()) }

func (w *folderWriter) position(staged regroup.Staged, err error) (Position, error) {
	if err != nil {
		return nil, err
	}
	w.part.Staged, w.part.Columns = staged, w.columns.Fields
	return folderPosition.Encode(w.part), nil
}

func (w *folderWriter) Close() error {
	if w.trial == nil {
		return w.out.Close()
	}
	return errors.Join(w.trial.Close(), w.out.Close())
}

// typedKeys returns a field for each key of a chunk's documents and each type that its values have.
func typedKeys(chunk rows.Rows) (fields []entry.Field) {
	for _, name := range chunk.Keys() {
		kinds := []rows.Column{chunk.ColumnOrNull(name)}
		if kinds[0].Type.Kind == entry.KindAny {
			kinds = slices.DeleteFunc(slices.Clone(kinds[0].Children), func(c rows.Column) bool { return c.Len == 0 })
		}
		for _, v := range kinds {
			fields = append(fields, entry.Field{Name: name, Type: v.Type})
		}
	}
	return fields
}
