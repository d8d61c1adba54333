package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"
)

func printHeader(out io.Writer, repeats int) {
	fmt.Fprintf(out, "Best of %d on %d cores, %s/%s, %s.\n\n", repeats, runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
	fmt.Fprintln(out, "| workload | shape | rows | program | wall | CPU | peak memory | output | ratio |")
	fmt.Fprintln(out, "|---|---|--:|---|--:|--:|--:|--:|--:|")
}

// printResults prints a line for each entrant. The first also says how many
// times as fast it was as the fastest of the rest.
func printResults(out io.Writer, c contest, results []result) {
	rival := slices.MinFunc(results[1:], func(a, b result) int { return cmp.Compare(a.Wall, b.Wall) })
	title := fmt.Sprintf("%s | %s | %d", c.workload, c.shape, c.rows)
	ratio := fmt.Sprintf("%.2fx", rival.Wall.Seconds()/results[0].Wall.Seconds())
	for i, r := range results {
		fmt.Fprintf(out, "| %s | %s | %s | %s | %d MiB | %.1f MiB | %s |\n",
			title, c.workload.entrants[i].name, formatTime(r.Wall), formatTime(r.User+r.System), r.peakMemory>>20, float64(r.outputSize)/(1<<20), ratio)
		title, ratio = " | | ", ""
	}
}

func formatTime(d time.Duration) string {
	if d < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
