//go:build !unix

package job

import (
	"os"
	"time"
)

// PeakMemory returns zero: memory is measured on Unix only.
func PeakMemory(*os.ProcessState) int64 { return 0 }

func cpuTime() (user, system time.Duration) { return 0, 0 }
