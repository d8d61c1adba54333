package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// fileLocks is a folder with one locked file for each live owner. The system drops a lock when its
// process dies, however it dies.
type fileLocks string

func (dir fileLocks) path(owner string) string {
	return filepath.Join(string(dir), filepath.Base(owner))
}

func (dir fileLocks) Hold(ctx context.Context, owner string) (func() error, error) {
	if err := os.MkdirAll(string(dir), 0o777); err != nil {
		return nil, err
	}
	dir.sweep(ctx)
	lock := flock.New(dir.path(owner), flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return func() error {
		err := lock.Close()
		_ = os.Remove(lock.Path()) // a later sweep gets it otherwise
		return err
	}, nil
}

func (dir fileLocks) Dead(_ context.Context, owner string) (bool, error) {
	lock := flock.New(dir.path(owner), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err = errors.Join(err, lock.Close()); err != nil || !free {
		return false, err
	}
	_ = os.Remove(lock.Path()) // a later sweep gets it otherwise
	return true, nil
}

// sweep removes the files of dead owners. It spares new ones, which may be about to be locked.
// Its errors cost only an empty file each.
func (dir fileLocks) sweep(ctx context.Context) {
	files, _ := os.ReadDir(string(dir))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_, _ = dir.Dead(ctx, file.Name())
		}
	}
}
