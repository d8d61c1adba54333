// Package storage is where files live. Formats reach files only through a [Store], and write
// them only through a [Staging], so that a target appears whole or not at all.
//
// A store never has to truncate, or to reopen a file for writing. What a crashed run wrote past
// its checkpoint is ignored, and its successor writes under new names.
package storage

import (
	"context"
	"errors"
	"io"
)

// A Store holds files.
type Store interface {
	// List returns the files that a name, a folder or a glob stands for, sorted by name; see
	// [Pattern]. If there are none, the error is an fs.ErrNotExist.
	List(ctx context.Context, pattern string) ([]File, error)
	// Read opens a file at an offset. If the file is replaced meanwhile, the reader goes on with
	// the old one or fails. A reader that is an io.ReaderAt, counting from the file's start, is used as one.
	Read(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Workspace returns a private folder, created if needed, from which files can be published at
	// target, or below it if it ends in a slash. The same id gives the same folder. Only a durable
	// one outlives the process.
	Workspace(ctx context.Context, target, id string, durable bool) (string, error)
	// Create makes a new file in a workspace.
	Create(ctx context.Context, name string) (Output, error)
	// Publish moves or copies a file from a workspace to target, which changes in one step.
	Publish(ctx context.Context, staged, target string, how Publishing) error
	// Remove deletes a file, if it is there.
	Remove(ctx context.Context, name string) error
	// Lock waits until no other caller, in any process, has the name.
	// A store without locks returns errors.ErrUnsupported.
	Lock(ctx context.Context, name string) (unlock func() error, err error)
	// Discard removes a workspace.
	Discard(ctx context.Context, workspace string) error
}

// An Identifier is a [Store] that can tell when two paths lead to one file.
type Identifier interface {
	// Identify returns a name that is the same for all such paths, and differs from any other store's.
	Identify(path string) string
}

// Identify returns what the store calls a path, or "" if it is no [Identifier].
func Identify(store Store, path string) string {
	if s, ok := store.(Identifier); ok {
		return s.Identify(path)
	}
	return ""
}

// Publishing says how a file is published.
type Publishing struct {
	// Durable means that the result must survive a loss of power.
	Durable bool
	// KeepExisting fails with fs.ErrExist, and replaces nothing, if the target is another file.
	KeepExisting bool
	// Extends, if not nil, is the state of the target that the new file holds a copy of: the zero
	// File if there was none. If the target has changed, or is seen to be open for writing, the error
	// is [ErrInUse]. A store that has [Store.Lock] honours it, and moves the file.
	Extends *File
}

// ErrInUse means that replacing a file would lose what another program writes to it.
var ErrInUse = errors.New("another program is writing to the file")

// A File is one state of a stored file.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Version differs when the content may. A move keeps it.
	Version string `json:"version"`
	// Stream marks a pipe or a device, which can be read only once.
	Stream bool `json:"stream,omitempty"`
}

// An Output is a file being written.
type Output interface {
	io.WriteCloser
	// Sync makes the file, as written so far, survive a loss of power.
	Sync() error
}

// A Flusher is an [Output] that holds bytes back, and may lose them when a write fails.
type Flusher interface {
	// Flush hands the store what was written so far.
	Flush() error
}
