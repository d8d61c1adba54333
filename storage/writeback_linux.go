package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint. A failure to write shows in the next sync.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
