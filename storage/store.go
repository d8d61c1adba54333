// Package storage is where files live. Formats reach files only through a [Store], and write
// them only through a [Staging], so that a target appears whole or not at all.
//
// A store never has to truncate, or to reopen a file for writing. What a crashed run wrote past
// its checkpoint is ignored, and its successor writes under new names.
package storage

import (
	"context"
	"io"
)

// A Store holds files.
type Store interface {
	// List returns the files that a name, a folder or a glob stands for, sorted by name.
	// If there are none, the error is an fs.ErrNotExist.
	List(ctx context.Context, pattern string) ([]File, error)
	// Read opens a file at an offset.
	Read(ctx context.Context, name string, offset int64) (io.ReadCloser, error)
	// Workspace returns a private folder, created if needed, from which files can be published
	// at target. The same id gives the same folder. Only a durable one outlives the process.
	Workspace(ctx context.Context, target, id string, durable bool) (string, error)
	// Create makes a new file in a workspace.
	Create(ctx context.Context, name string) (Output, error)
	// Publish moves a file from a workspace to target in one step, replacing what is there.
	Publish(ctx context.Context, staged, target string, durable bool) error
	// Discard removes a workspace.
	Discard(ctx context.Context, workspace string) error
}

// A File is one state of a stored file.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Version differs when the content may. Publishing keeps it.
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
