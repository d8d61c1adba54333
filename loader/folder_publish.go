package loader

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// checkMode returns the folder's ledger, or why the batch may not join what is there.
func (t *folderTarget) checkMode(ctx context.Context) (fileset.Ledger, error) {
	ledger, err := fileset.ReadLedger(ctx, t.Store, t.Path)
	switch {
	case err != nil || ledger.IsDone(t.batch.Tag):
		return ledger, err
	case t.mode == replaceAll:
		return ledger, fileset.CheckReplaceable(ctx, t.Store, t.Path)
	case t.mode == failIfExists:
		files, err := fileset.List(ctx, t.Store, t.Path)
		if slices.ContainsFunc(files, func(f storage.File) bool { return !ledger.Hides(f.Name) }) {
			err = t.errExists()
		}
		return ledger, err
	}
	for _, b := range ledger.Current() {
		if b.Extension != t.batch.Extension || !sameNames(b.Keys, t.batch.Keys) {
			return nil, fmt.Errorf("%s has %s files by %q, so it cannot take %s files by %q",
				t.Path, b.Extension, rows.NewSchema(b.Keys...).Names(), t.batch.Extension, t.partitionBy)
		}
	}
	if t.mode == replaceKeys {
		err = fileset.CheckReplaceable(ctx, t.Store, t.Path)
	}
	return ledger, err
}

func (t *folderTarget) Publish(ctx context.Context, sealed Position) (err error) {
	if t.mode == failIfExists { // of two runs, only one may find the folder empty
		unlock, lockErr := t.Store.Lock(ctx, t.Path+"files")
		if lockErr == nil {
			defer func() { err = errs.Also(err, unlock()) }()
		} else if !errors.Is(lockErr, errors.ErrUnsupported) {
			return lockErr
		}
	}
	ledger, err := t.checkMode(ctx)
	if err == nil && !ledger.IsDone(t.batch.Tag) {
		t.batch.Order = ledger.NextOrder()
		err = t.show(ctx, sealed)
	}
	if err != nil {
		return err
	}
	t.entered = false
	if err := t.tidy(ctx); err != nil {
		return fmt.Errorf("the files in %s are published, but what they replace could not be removed: %w", t.Path, err)
	}
	return nil
}

func (t *folderTarget) show(ctx context.Context, position Position) error {
	list, err := sealedFolder.Decode(position)
	if err != nil {
		return err
	}
	content, err := t.staging.Get(ctx, list)
	if err != nil {
		return err
	}
	sealed, err := sealedBatchFormat.Decode(content)
	if err != nil {
		return err
	}
	if len(sealed.Files) == 0 { // a night with no rows does not lengthen the ledger
		return nil
	}
	batch := t.batch
	batch.Keys, batch.Columns, t.entered = sealed.Keys, sealed.Columns, true
	if t.mode == replaceKeys {
		for _, f := range sealed.Files {
			batch.Folders = append(batch.Folders, path.Dir(f.Name))
		}
		slices.Sort(batch.Folders)
		batch.Folders = slices.Compact(batch.Folders)
	}
	if err := t.enter(ctx, batch); err != nil {
		return err
	}
	err = forEach(ctx, sealed.Files, func(f namedFile) error { return t.staging.PublishAs(ctx, f.Sealed, f.Name) })
	if err != nil {
		return err
	}
	if err := t.checkShown(ctx, sealed.Files); err != nil {
		return err
	}
	batch.Done = true
	return t.enter(ctx, batch)
}

func (t *folderTarget) enter(ctx context.Context, b fileset.Batch) error {
	name, content := b.Entry()
	file, err := t.staging.Put(ctx, content)
	if err != nil {
		return err
	}
	return t.staging.PublishAs(ctx, file, name)
}

// checkShown makes sure that a reader finds each file in its own folder, and so with its own values.
func (t *folderTarget) checkShown(ctx context.Context, files []namedFile) error {
	listed, err := fileset.List(ctx, t.Store, t.Path)
	if err != nil {
		return err
	}
	found := map[string]string{}
	for _, f := range listed {
		found[filepath.Base(f.Name)] = "/" + filepath.ToSlash(f.Name)
	}
	for _, f := range files {
		if at, ok := found[filepath.Base(f.Name)]; !ok {
			return fmt.Errorf("%s%s was removed while it was being published, as by another run that replaced the folder", t.Path, f.Name)
		} else if !strings.HasSuffix(at, "/"+f.Name) {
			return fmt.Errorf("%s%s has landed at %s: this file system does not tell those folders apart", t.Path, f.Name, at[1:])
		}
	}
	return nil
}

// tidy removes what no longer counts. The entry of another run that is pending stays, since that
// run may be alive and have more files to hide.
func (t *folderTarget) tidy(ctx context.Context) error {
	if err := t.removeEntry(ctx, t.batch); err != nil {
		return err
	}
	ledger, err := fileset.ReadLedger(ctx, t.Store, t.Path)
	if err == nil && (len(ledger.Replaced()) > 0 || slices.ContainsFunc(ledger, func(b fileset.Batch) bool { return b.Folders != nil })) {
		err = t.removeFiles(ctx, ledger.HasReplaced)
	}
	for _, b := range ledger.Spent() {
		if err == nil && b.Done {
			err = t.removeEntry(ctx, fileset.Batch{Tag: b.Tag})
		}
		if err == nil && b.Done {
			err = t.removeEntry(ctx, b)
		}
	}
	return err
}

// withdraw removes the batch, unless it is done.
func (t *folderTarget) withdraw(ctx context.Context) error {
	ledger, err := fileset.ReadLedger(ctx, t.Store, t.Path)
	if err != nil || ledger.IsDone(t.batch.Tag) {
		return err
	}
	if err := t.removeFiles(ctx, fileset.Ledger{t.batch}.Has); err != nil {
		return err
	}
	return t.removeEntry(ctx, t.batch)
}

func (t *folderTarget) removeEntry(ctx context.Context, b fileset.Batch) error {
	name, _ := b.Entry()
	return t.Store.Remove(ctx, t.Path+name)
}

func (t *folderTarget) removeFiles(ctx context.Context, picks func(name string) bool) error {
	files, err := fileset.List(ctx, t.Store, t.Path)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f storage.File) bool { return !picks(f.Name) })
	return forEach(ctx, files, func(f storage.File) error { return t.Store.Remove(ctx, f.Name) })
}

// forEach overlaps calls that mostly wait for a store.
func forEach[T any](ctx context.Context, items []T, call func(T) error) error {
	group, stop := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := 0; i < len(items) && stop.Err() == nil; i++ {
		group.Go(func() error { return call(items[i]) })
	}
	return errs.Also(group.Wait(), context.Cause(ctx))
}
