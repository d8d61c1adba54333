package storage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint. A failure to write shows in the next sync.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// hasWriter reports whether a file is known to be open for writing. Only then is a read lease refused with EAGAIN.
func hasWriter(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	_ = f.Close() // which ends the lease
	return errors.Is(err, unix.EAGAIN)
}
