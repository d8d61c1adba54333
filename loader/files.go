package loader

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/storage"
)

// Files is what all file loaders share: where the rows go, into how many files, and what becomes of
// those that are there. A loader keeps one, from [FilesAt] or [FilesTo], in its [FileOptions].
// Its own work is a [FileFormat].
type Files struct {
	// Path is a file. It is a folder if it ends in a slash, or PartitionBy, MaxRows or MaxBytes is set.
	Path  string
	Store storage.Store

	partitionBy       []string // the columns of the key=value folders
	maxRows, maxBytes int64    // of each file, unless 0
	mode              mode
	partial           bool // the mode is failIfExists only because the rows are an increment
	stream            io.Writer
	isStream          bool
}

// A mode says what becomes of the rows that a path already has.
type mode uint8

const (
	replaceAll mode = iota
	appendRows
	failIfExists
	replaceKeys // the rows of just those key=value folders for which the run has rows
)

// FilesAt replaces one file on the local disk.
func FilesAt(path string) Files { return Files{Path: path, Store: storage.Local()} }

// A FileFormat writes one file.
type FileFormat struct {
	// Extension, such as ".csv", ends the names of a folder's files.
	Extension string
	// Start begins a file. It is called once for each, and several may be at work at once.
	Start func(staging *storage.Staging, setup Setup) FileTarget
	// TakesAnyRow promises that Encode fails no row, which spares a folder's rows a trial encoding.
	TakesAnyRow bool
	// Typed means that the files hold their columns' types, and cannot be read together if those clash.
	Typed bool
	// Extend appends to a file. If it is nil, a path that is appended to is a folder.
	Extend storage.Extend
}

// A FileTarget is the part of a [Target] that puts one file together.
type FileTarget interface {
	Open(ctx context.Context, partition int, from Position) (Writer, error)
	Seal(ctx context.Context, finished []Position) (storage.File, error)
}

// Traits serves [Loader].
func (f Files) Traits() Traits {
	if f.isStream {
		return Traits{Borrows: true}
	}
	return Traits{Staged: true, Borrows: true, Replaces: storage.Identify(f.Store, f.Path)}
}

// String serves [Loader], inside the format's name.
func (f Files) String() string {
	if f.isStream {
		return "<writer>"
	}
	text := f.Path
	if len(f.partitionBy) > 0 {
		text += ", by " + strings.Join(f.partitionBy, "/")
	}
	switch f.mode {
	case appendRows:
		text += ", append"
	case replaceKeys:
		text += ", replace keys"
	}
	return text
}

func (f Files) isFolder() bool {
	return len(f.partitionBy) > 0 || f.maxRows != 0 || f.maxBytes != 0 || f.Path != "" && os.IsPathSeparator(f.Path[len(f.Path)-1])
}

// Prepare serves [Loader].
func (f Files) Prepare(ctx context.Context, setup Setup, format FileFormat) (Target, error) {
	if f.isStream {
		return f.prepareStream(ctx, setup, format)
	}
	if setup.Partial && f.mode == replaceAll {
		f.mode, f.partial = failIfExists, true
	}
	switch {
	case f.Path == "":
		return nil, errors.New("the path is empty")
	case f.Store == nil:
		return nil, errors.New("the store is nil")
	case f.maxRows < 0 || f.maxBytes < 0:
		return nil, errors.New("MaxRows and MaxBytes cannot be negative")
	case f.mode == replaceKeys && len(f.partitionBy) == 0:
		return nil, errors.New("ReplaceKeys needs PartitionBy")
	case f.mode == replaceKeys && setup.Partial:
		return nil, errors.New("ReplaceKeys cannot go with a cursor: the rows that earlier runs delivered would be deleted")
	case f.isFolder() || f.mode == appendRows && format.Extend == nil:
		return f.prepareFolder(ctx, setup, format)
	}
	t := &fileTarget{files: f, extend: format.Extend}
	var err error
	if !setup.Restartable { // else the file may be this run's own
		err = t.checkAbsent(ctx)
	}
	if err == nil {
		t.staging, err = storage.Stage(ctx, f.Store, f.Path, setup.Run, setup.Durable)
	}
	if err != nil {
		return nil, err
	}
	if err := t.checkLocks(ctx); err != nil {
		return nil, errors.Join(err, t.Close(ctx, setup.Restartable))
	}
	t.file = format.Start(t.staging, setup)
	return t, nil
}

func (f Files) errExists() error {
	if f.partial {
		return fmt.Errorf("%s: %w, and a flow with a cursor would not deliver its rows again: Append, or give each run a path of its own", f.Path, fs.ErrExist)
	}
	return fmt.Errorf("%s: %w, and the loader was told to FailIfExists", f.Path, fs.ErrExist)
}

var sealedFile = stored.Format[storage.File]{Name: "sealed file", Version: 1}

// A fileTarget publishes one file.
type fileTarget struct {
	files   Files
	staging *storage.Staging
	file    FileTarget
	extend  storage.Extend
}

func (t *fileTarget) Info() Info { return Info{Staging: t.staging} }

func (t *fileTarget) checkAbsent(ctx context.Context) error {
	if t.files.mode != failIfExists {
		return nil
	}
	found, err := fileset.List(ctx, t.files.Store, t.files.Path)
	if len(found) == 1 && found[0].Name == t.files.Path {
		return t.files.errExists()
	}
	return err
}

func (t *fileTarget) checkLocks(ctx context.Context) error {
	if t.files.mode != appendRows {
		return nil
	}
	unlock, err := t.files.Store.Lock(ctx, t.files.Path)
	if errors.Is(err, errors.ErrUnsupported) {
		return errors.New("this store cannot append to a file; to add files to a folder, end the path in a slash")
	} else if err != nil {
		return err
	}
	return unlock()
}

func (t *fileTarget) Open(ctx context.Context, partition int, from Position) (Writer, error) {
	if err := t.checkAbsent(ctx); err != nil {
		return nil, err
	}
	return t.file.Open(ctx, partition, from)
}

// Seal finds what it can of why publishing would fail, while no other target of the flow shows yet.
func (t *fileTarget) Seal(ctx context.Context, finished []Position) (Position, error) {
	file, err := t.file.Seal(ctx, finished)
	if err == nil && t.files.mode == appendRows {
		err = t.staging.CheckExtend(ctx, file, t.extend)
	} else if err == nil {
		err = t.checkAbsent(ctx)
	}
	if err != nil {
		return nil, err
	}
	return sealedFile.Encode(file), nil
}

func (t *fileTarget) Publish(ctx context.Context, sealed Position) error {
	file, err := sealedFile.Decode(sealed)
	switch {
	case err != nil:
		return err
	case t.files.mode == appendRows:
		return t.staging.PublishAfter(ctx, file, t.extend)
	case t.files.mode == failIfExists:
		return t.staging.PublishNew(ctx, file)
	}
	return t.staging.Publish(ctx, file)
}

func (t *fileTarget) Close(ctx context.Context, keepStaged bool) error {
	return t.staging.Close(ctx, keepStaged)
}
