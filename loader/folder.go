package loader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/regroup"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A folderTarget writes many files. Its writers only stage the rows, labelled with their key=value
// folders. Sealing makes the files, a few at a time, and publishing shows them as one [fileset.Batch].
type folderTarget struct {
	Files
	format  FileFormat
	setup   Setup
	staging *storage.Staging
	batch   fileset.Batch
	entered bool // publishing has begun
}

func (f Files) prepareFolder(ctx context.Context, setup Setup, format FileFormat) (_ Target, err error) {
	hash := sha256.Sum256([]byte(setup.Run))
	batch := fileset.Batch{Tag: hex.EncodeToString(hash[:])[:fileset.TagLength], Replaces: f.mode == replaceAll || f.mode == failIfExists, Extension: format.Extension}
	if f.Path = strings.TrimSuffix(f.Path, "/") + "/"; storage.Compressed(f.Path) {
		batch.Extension += path.Ext(path.Clean(f.Path))
	}
	f.partitionBy = setup.Schema.ResolveAll(f.partitionBy)
	for k, name := range f.partitionBy {
		if _, err := setup.Schema.Type(name); err != nil {
			return nil, fmt.Errorf("PartitionBy: %w", err)
		} else if name == "" || slices.Index(f.partitionBy, name) < k {
			return nil, fmt.Errorf("PartitionBy needs names that differ and are not empty, and has %q", f.partitionBy)
		}
		batch.Keys = append(batch.Keys, entry.Field{Name: name})
	}
	t := &folderTarget{Files: f, format: format, setup: setup, batch: batch}
	if t.staging, err = storage.Stage(ctx, f.Store, f.Path, setup.Run, setup.Durable); err != nil {
		return nil, err
	}
	if _, err := t.checkMode(ctx); err != nil {
		return nil, errors.Join(err, t.Close(ctx, setup.Restartable))
	}
	return t, nil
}

func (t *folderTarget) Info() Info { return Info{Staging: t.staging} }

// memory is what each writer may hold.
func (t *folderTarget) memory() int {
	const least, most = 1 << 20, 32 << 20
	return int(min(max(cmp.Or(t.setup.Memory/int64(max(t.setup.Partitions, 1)), most), least), most))
}

// A folderPart is what one partition has staged.
type folderPart struct {
	regroup.Staged
	// Keys have the type with which their folders' names read back, or any if there is none.
	Keys []entry.Field `json:"keys"`
	// Columns are those that the rows had, if their schema is open.
	Columns []entry.Field `json:"columns"`
	Schema  rows.Schema   `json:"schema"`
	HasRows bool          `json:"hasRows"`
}

var folderPosition = stored.Format[folderPart]{Name: "position of a folder loader", Version: 1}

// part reads a position, or returns an empty part for nil.
func (t *folderTarget) part(position Position) (folderPart, error) {
	if position == nil {
		return folderPart{Keys: slices.Clone(t.batch.Keys), Schema: t.setup.Schema}, nil
	}
	p, err := folderPosition.Decode(position)
	switch {
	case err != nil:
	case !sameNames(p.Keys, t.batch.Keys):
		err = fmt.Errorf("an earlier run wrote folders by %q, and this one would by %q", rows.NewSchema(p.Keys...).Names(), t.partitionBy)
	case !t.setup.Schema.IsOpen() && !p.Schema.Equal(t.setup.Schema):
		err = fmt.Errorf("an earlier run wrote the columns %v, and this one has %v", p.Schema, t.setup.Schema)
	}
	return p, err
}

func sameNames(a, b []entry.Field) bool {
	return slices.EqualFunc(a, b, func(f, g entry.Field) bool { return f.Name == g.Name })
}

// Close takes back a batch that was left half published, unless a restart will finish it.
func (t *folderTarget) Close(ctx context.Context, keepStaged bool) (err error) {
	if t.entered && !keepStaged {
		err = t.withdraw(ctx)
	}
	return errors.Join(err, t.staging.Close(ctx, keepStaged))
}
