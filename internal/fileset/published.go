package fileset

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/storage"
)

// listTries is how often a listing is repeated while other runs change what it lists.
const listTries = 20

// A home is the folder whose ledger knows a batch. It is zero for files that no ledger knows.
type home struct {
	folder string
	ledger Ledger
}

func (h home) equal(other home) bool {
	return slices.EqualFunc(h.ledger, other.ledger, func(a, b Batch) bool { return a.Tag == b.Tag && a.Order == b.Order && a.Done == b.Done })
}

// listPublished lists the files that count, and returns their batches by tag. A listing takes time,
// so it is trusted only if the ledgers were the same before and after it.
func listPublished(ctx context.Context, store storage.Store, pattern string) ([]storage.File, map[string]Batch, error) {
	var before map[string]home
	for range listTries {
		files, err := store.List(ctx, pattern)
		if err != nil || len(files) == 1 && files[0].Name == pattern {
			return files, nil, err
		}
		homes, err := findHomes(ctx, store, files)
		if err != nil {
			return nil, nil, err
		}
		if maps.EqualFunc(before, homes, home.equal) {
			return published(pattern, files, homes)
		}
		before = homes
	}
	return nil, nil, fmt.Errorf("%w: other runs keep writing to %s", ErrChanged, pattern)
}

// findHomes returns the home of each tag among the files. That is the folder of any of its files,
// or above it past nothing but key=value folders.
func findHomes(ctx context.Context, store storage.Store, files []storage.File) (map[string]home, error) {
	homes, ledgers := map[string]home{}, map[string]Ledger{}
	for _, f := range files {
		tag := tagOf(f.Name)
		if _, seen := homes[tag]; seen || tag == "" {
			continue
		}
		homes[tag] = home{}
		for folder, _ := path.Split(filepath.ToSlash(f.Name)); ; folder, _ = path.Split(folder[:len(folder)-1]) {
			ledger, read := ledgers[folder]
			if !read {
				var err error
				if ledger, err = ReadLedger(ctx, store, folder); err != nil {
					return nil, err
				}
				ledgers[folder] = ledger
			}
			if ledger.index(tag) >= 0 {
				homes[tag] = home{folder, ledger}
				break
			} else if !strings.Contains(path.Base(folder), "=") {
				break
			}
		}
	}
	return homes, nil
}

func published(pattern string, files []storage.File, homes map[string]home) ([]storage.File, map[string]Batch, error) {
	batches := map[string]Batch{}
	for tag, h := range homes {
		if i := h.ledger.index(tag); i >= 0 {
			batches[tag] = h.ledger[i]
		}
	}
	files = slices.DeleteFunc(files, func(f storage.File) bool { return homes[tagOf(f.Name)].ledger.Hides(f.Name) })
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("%s has only files of a run that has not finished publishing, or that was replaced: %w", pattern, fs.ErrNotExist)
	}
	return files, batches, nil
}

// CheckReplaceable fails if a folder has files of another folder's ledger. Its own could not hide
// those, so their rows would be read beside the ones meant to replace them.
func CheckReplaceable(ctx context.Context, store storage.Store, folder string) error {
	files, err := List(ctx, store, folder)
	if err != nil {
		return err
	}
	homes, err := findHomes(ctx, store, files)
	for _, f := range files {
		if h := homes[tagOf(f.Name)]; h.ledger != nil && !h.ledger.Hides(f.Name) && !slices.Equal(segments(h.folder), segments(folder)) {
			return fmt.Errorf("%s is from a load to %s, which a load to %s cannot replace; remove those files, or Append. "+
				"To rewrite some keys, load to the upper folder with PartitionBy and ReplaceKeys", f.Name, h.folder, folder)
		}
	}
	return err
}
