// Package fileset is what all file sources share: finding the files, noticing that they have
// changed, reading them, and the columns that come from their paths.
//
// To add a format:
//
//   - Keep an [Input] in the extractor, from [Path] or [Reader]. Give the extractor the methods
//     Store and FileColumn, which set the input's fields of those names.
//   - In Open, call [Input.Reopen], and answer State with [Set.State]. A source with more to save
//     keeps [Set.Files] in its own state, for [Input.Open]. Report [Set.Notes], and close the set with the source.
//   - Answer Schema with [Set.Schema], given the columns that the files themselves hold.
//   - In Scan, call [Set.Select] with that same schema. Pass over each file that the [Selection]
//     skips, and let it complete the chunks of each decoded piece. Use a sieve only through [Set.Sieve].
//   - Read a file from its start with [Set.Decompressed], or in any order with [Set.Ranged]. Call
//     [Set.CheckUnchanged] after the last read, and after Decompressed too if the scan may stop early.
//     If nothing will be read twice from some point on, call [Set.LastPass] there.
//
// For writing, see loader.FileOptions.
package fileset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/storage"
)

// An Input says where a source's files are.
type Input struct {
	// Store holds the path. It means nothing to a reader.
	Store storage.Store
	// FileColumn, if not empty, names a column for each row's file.
	FileColumn string
	// Prose means that a folder's README and the like are read too.
	Prose bool

	path   string
	reader *reader
}

// Path is a file, a folder or a glob, on the local disk unless Store is set.
func Path(path string) Input { return Input{path: path, Store: storage.Local()} }

// Reader is the one file that r holds. If r cannot seek, only one run can read it.
func Reader(r io.Reader) Input { return Input{path: "<reader>", reader: &reader{r: r}} }

func (in Input) String() string { return in.path }

// A Set is an opened input. Its methods take a file's position in Files, and may be called at
// once, but a pipe has one reader at a time.
type Set struct {
	// Files has at least one. The size of a stream is not known.
	Files []storage.File
	// Notes name the files that were passed over, for the run's report.
	Notes []string

	input Input
	keys  []key
	gauge gauge
	spool *spool // of an input that can be read only once
}

// Open lists the files. If an earlier run saved a list, they must not have changed since.
func (in Input) Open(ctx context.Context, saved []storage.File) (_ *Set, err error) {
	switch {
	case in.reader != nil && in.reader.r == nil:
		return nil, errors.New("the io.Reader is nil")
	case in.reader != nil:
		s := &Set{input: in, Files: []storage.File{{Name: in.path, Stream: true}}}
		if in.reader.section() == nil {
			s.spool, err = in.reader.take()
		}
		return s, err
	case in.Store == nil:
		return nil, errors.New("the store is nil")
	}
	files, batches, err := listPublished(ctx, in.Store, in.path)
	if err != nil {
		return nil, err
	}
	s := &Set{input: in, Files: files}
	s.passOverProse()
	if files = s.Files; saved != nil && !slices.Equal(saved, files) {
		return nil, changed(in.path, saved, files)
	}
	if s.keys, err = folderKeys(in.path, files, batches); err != nil {
		return nil, err
	}
	if files[0].Stream {
		r, err := in.Store.Read(ctx, files[0].Name, 0)
		if err != nil {
			return nil, err
		}
		s.spool = &spool{source: r}
	}
	return s, nil
}

var stateFormat = stored.Format[[]storage.File]{Name: "list of files", Version: 1}

// Reopen is [Input.Open] for a source whose state is nil or a [Set.State].
func (in Input) Reopen(ctx context.Context, state []byte) (_ *Set, err error) {
	var saved []storage.File
	if state != nil {
		if saved, err = stateFormat.Decode(state); err != nil {
			return nil, err
		}
	}
	return in.Open(ctx, saved)
}

// State serves a resumable source that has only its files to save.
func (s *Set) State() ([]byte, error) {
	if !s.Resumable() {
		return nil, nil
	}
	return stateFormat.Encode(s.Files), nil
}

// ErrChanged is extractor.ErrChanged.
var ErrChanged = errors.New("the source has changed since the run began")

func changed(path string, was, now []storage.File) error {
	for i := range min(len(was), len(now)) {
		if a, b := was[i], now[i]; a.Name == b.Name && a != b {
			return fmt.Errorf("%w: %s was modified (it had %d bytes and has %d)", ErrChanged, a.Name, a.Size, b.Size)
		}
	}
	return fmt.Errorf("%w: %s stands for other files (there were %d and are %d)", ErrChanged, path, len(was), len(now))
}

// Resumable reports whether another run could read the same bytes.
func (s *Set) Resumable() bool { return !s.Files[0].Stream }

// LastPass says that nothing not yet read will be needed twice, so that a pipe need not be kept.
func (s *Set) LastPass() {
	if s.spool != nil {
		s.spool.stopped = true
	}
}

// CheckUnchanged fails with [ErrChanged] if a file is not as it was listed.
func (s *Set) CheckUnchanged(ctx context.Context, file int) error {
	if !s.Resumable() {
		return nil
	}
	now, err := s.input.Store.List(ctx, s.Files[file].Name)
	if err == nil && now[0] != s.Files[file] {
		return changed(s.input.path, s.Files[file:file+1], now)
	}
	return err
}

// Close releases what was kept of a pipe.
func (s *Set) Close() error {
	if s.spool == nil {
		return nil
	}
	return s.spool.close()
}
