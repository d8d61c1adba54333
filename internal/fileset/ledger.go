package fileset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/storage"
)

// A Batch is the files that one run has written to a folder. Their names carry its tag.
//
// No store shows many files in one step, so the folder has a ledger. A batch is entered there as
// pending before its first file shows, and as done after its last. Readers pass over the files of
// a batch that is not done, or that a later one has replaced. The entries of a replaced batch
// outlast its files. Files of which the ledger knows nothing are read like any other.
type Batch struct {
	Tag string `json:"tag"`
	// Order is above that of every batch that was in the ledger when this one was entered.
	Order int `json:"order"`
	// Replaces means that the batches before this one no longer count.
	Replaces  bool   `json:"replaces"`
	Extension string `json:"extension"`
	// Keys are the columns of its folders. One of type any is in the files as well.
	Keys []entry.Field `json:"keys"`
	// Columns are those of its files, if their format holds types.
	Columns []entry.Field `json:"columns,omitempty"`
	// Folders, in order, are the paths of key=value folders in which the batches before this one no longer count.
	Folders []string `json:"folders,omitempty"`

	Done bool `json:"-"`
}

var batchFormat = stored.Format[Batch]{Name: "entry in a folder's ledger", Version: 1}

const (
	ledgerFolder = "_rowmill"
	// TagLength is the number of hexadecimal digits in a tag.
	TagLength = 16
)

var batchFile = regexp.MustCompile(`(?:^|[/\\])part-\d+-\d+-([0-9a-f]{16})\.[^/\\]*$`)

// FileName returns the name of file i of the batch's n. Names sort by batch, and then by i.
func (b Batch) FileName(i, n int) string {
	return fmt.Sprintf("part-%06d-%0*d-%s%s", b.Order, max(len(fmt.Sprint(n)), 5), i, b.Tag, b.Extension)
}

func tagOf(name string) string {
	if !strings.Contains(name, "part-") { // a match takes time for every byte of the name
		return ""
	}
	if found := batchFile.FindStringSubmatch(name); found != nil {
		return found[1]
	}
	return ""
}

// Entry returns the name, in the folder, and the content of the batch's entry in the ledger.
func (b Batch) Entry() (name string, content []byte) {
	state := ".pending"
	if b.Done {
		state = ".done"
	}
	return ledgerFolder + "/" + b.Tag + state, batchFormat.Encode(b)
}

func (b Batch) keyType(name string) (entry.Type, bool) {
	if k := slices.IndexFunc(b.Keys, func(f entry.Field) bool { return f.Name == name }); k >= 0 {
		return b.Keys[k].Type, true
	}
	return entry.Type{}, false
}

// A Ledger is a folder's batches, in order.
type Ledger []Batch

// ReadLedger returns the ledger of a folder, whose name ends in a slash or is empty.
func ReadLedger(ctx context.Context, store storage.Store, folder string) (Ledger, error) {
	for try := 1; ; try++ {
		entries, err := List(ctx, store, folder+ledgerFolder)
		if err != nil {
			return nil, err
		}
		ledger, err := readEntries(ctx, store, entries)
		if !errors.Is(err, fs.ErrNotExist) || try == listTries { // else another run has just removed an entry
			return ledger, err
		}
	}
}

// List is [storage.Store.List], without an error if there are no files.
func List(ctx context.Context, store storage.Store, pattern string) ([]storage.File, error) {
	files, err := store.List(ctx, pattern)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func readEntries(ctx context.Context, store storage.Store, entries []storage.File) (Ledger, error) {
	byTag := map[string]Batch{}
	for _, e := range entries {
		state := path.Ext(e.Name)
		if state != ".done" && state != ".pending" {
			continue
		}
		r, err := store.Read(ctx, e.Name, 0)
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(r)
		if err := errors.Join(err, r.Close()); err != nil {
			return nil, err
		}
		b, err := batchFormat.Decode(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		if b.Done = state == ".done"; !byTag[b.Tag].Done {
			byTag[b.Tag] = b
		}
	}
	return slices.SortedFunc(maps.Values(byTag), func(a, b Batch) int {
		return cmp.Or(cmp.Compare(a.Order, b.Order), strings.Compare(a.Tag, b.Tag))
	}), nil
}

// NextOrder returns the order of a new batch.
func (l Ledger) NextOrder() int {
	if len(l) == 0 {
		return 1
	}
	return l[len(l)-1].Order + 1
}

// Replaced returns the batches, done or not, that will never count again.
func (l Ledger) Replaced() Ledger {
	for i, b := range slices.Backward(l) {
		if b.Done && b.Replaces {
			return l[:i]
		}
	}
	return nil
}

// Spent returns the batches that will have no file once those that were replaced are removed.
func (l Ledger) Spent() Ledger {
	spent := slices.Clone(l.Replaced())
	for i := len(spent); i < len(l); i++ {
		if b := l[i]; b.Done && b.Folders != nil && !slices.ContainsFunc(b.Folders, func(folder string) bool { return !l[i+1:].replaces(folder) }) {
			spent = append(spent, b)
		}
	}
	return spent
}

func (l Ledger) replaces(folder string) bool {
	return slices.ContainsFunc(l, func(b Batch) bool {
		_, found := slices.BinarySearch(b.Folders, folder)
		return found && b.Done
	})
}

// Current returns the batches whose files count.
func (l Ledger) Current() Ledger {
	return slices.DeleteFunc(slices.Clone(l[len(l.Replaced()):]), func(b Batch) bool { return !b.Done })
}

func (l Ledger) index(tag string) int {
	return slices.IndexFunc(l, func(b Batch) bool { return b.Tag == tag })
}

// IsDone reports whether the batch with this tag is done.
func (l Ledger) IsDone(tag string) bool {
	i := l.index(tag)
	return i >= 0 && l[i].Done
}

// Has reports whether the named file belongs to one of the batches.
func (l Ledger) Has(name string) bool { return l.index(tagOf(name)) >= 0 }

// HasReplaced reports whether the named file will never count again.
func (l Ledger) HasReplaced(name string) bool {
	i := l.index(tagOf(name))
	if i < 0 || i < len(l.Replaced()) {
		return i >= 0
	}
	folders := segments(path.Dir(filepath.ToSlash(name)))
	return l[i].Done && l[i+1:].replaces(path.Join(folders[max(len(folders)-len(l[i].Keys), 0):]...))
}

// Hides reports whether the named file belongs to a batch, and does not count.
func (l Ledger) Hides(name string) bool {
	i := l.index(tagOf(name))
	return i >= 0 && (!l[i].Done || l.HasReplaced(name))
}
