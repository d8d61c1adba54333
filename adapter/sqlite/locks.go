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
	if !dir.wasUsed() {
		if err := os.WriteFile(dir.path(usedMark), nil, 0o666); err != nil {
			return nil, err
		}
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

// Dead needs the owner's file as proof: a missing one may have been deleted under a live owner.
func (dir fileLocks) Dead(_ context.Context, owner string) (bool, error) {
	lock := flock.New(dir.path(owner), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	err = errors.Join(err, lock.Close())
	return free && err == nil, err
}

// sweep removes the old files of dead owners. Its errors cost only an empty file each.
func (dir fileLocks) sweep(ctx context.Context) {
	const kept = 90 * 24 * time.Hour
	files, _ := os.ReadDir(string(dir))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > kept && file.Name() != usedMark {
			if dead, _ := dir.Dead(ctx, file.Name()); dead {
				_ = os.Remove(dir.path(file.Name()))
			}
		}
	}
}

// usedMark is a file in the folder which shows that the repository once had its tables.
const usedMark = "used"

func locksOf(path string) fileLocks { return fileLocks(path + "-locks") }

func (dir fileLocks) wasUsed() bool {
	_, err := os.Stat(dir.path(usedMark))
	return err == nil
}
