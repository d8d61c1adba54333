//go:build unix

package job

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// PeakMemory returns the most bytes that an ended process held at once. Linux
// counts the peak of its parent up to the fork too, so the parent must stay small.
func PeakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

func cpuTime() (user, system time.Duration) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
}
