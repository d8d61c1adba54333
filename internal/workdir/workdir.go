// Package workdir makes private folders that do not outlive their process for long:
// each is locked while in use, and making one clears those beside it whose owners have died.
package workdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	prefix   = ".rowmill-tmp-"
	lockName = "lock"
	heldName = "held" // made once the lock is taken, so that a new folder never looks abandoned
)

var locks sync.Map // folder → *flock.Flock

// Make returns the folder for id in parent, creating it if needed.
// It stays until [Remove], or until the process has ended.
func Make(parent, id string) (string, error) {
	dir := filepath.Join(parent, prefix+id)
	sweep(parent, dir)
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return dir, nil
	} else if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	if held, _ := lock.TryLock(); !held {
		return dir, nil // on a file system without locks, the folder is never swept
	}
	locks.Store(dir, lock)
	if err := os.WriteFile(filepath.Join(dir, heldName), nil, 0o600); err != nil {
		return "", errors.Join(err, Remove(dir))
	}
	return dir, nil
}

// Remove deletes a folder and all in it.
func Remove(dir string) error {
	var err error
	if lock, ok := locks.LoadAndDelete(dir); ok {
		err = lock.(*flock.Flock).Close()
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// sweep does what it can: a folder that it cannot clear is no reason to fail a run.
func sweep(parent, except string) {
	folder, err := os.Open(parent)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(0)
	_ = folder.Close()
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		dir := filepath.Join(parent, name)
		if _, err := os.Stat(filepath.Join(dir, heldName)); err != nil || dir == except {
			continue
		}
		lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			_ = lock.Close()
			_ = os.RemoveAll(dir)
		}
	}
}
