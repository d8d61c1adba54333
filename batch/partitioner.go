package batch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// SimplePartitioner splits the integers from low to high into at most gridSize ranges of equal
// width, none empty. Each partition's Context holds its "min" and "max", both inclusive.
func SimplePartitioner(low, high int64) Partitioner {
	return PartitionerFunc(func(_ context.Context, gridSize int) ([]Partition, error) {
		if low > high || gridSize < 1 {
			return nil, fmt.Errorf("cannot split the range from %d to %d into %d", low, high, gridSize)
		}
		// Distances are unsigned, so that they are exact over all of int64.
		stride, ends := uint64(high-low)/uint64(gridSize), []int64(nil)
		for from := low; uint64(high-from) > stride; from += int64(stride) + 1 {
			ends = append(ends, from+int64(stride))
		}
		return ranges(low, append(ends, high)), nil
	})
}

// ranges returns the adjoining ranges that begin at low and have the given rising ends.
func ranges(low int64, ends []int64) []Partition {
	partitions := make([]Partition, len(ends))
	for i, end := range ends {
		partitions[i].Context.SetInt("min", low)
		partitions[i].Context.SetInt("max", end)
		low = end + 1
	}
	return partitions
}

// FilePartitioner makes a partition of each file that matches one of the [filepath.Glob] patterns,
// in order of name, whatever the grid size. Its Context holds the "file". A pattern that matches
// no file is an error.
func FilePartitioner(patterns ...string) Partitioner {
	return PartitionerFunc(func(context.Context, int) ([]Partition, error) {
		var files []string
		for _, pattern := range patterns {
			matches, err := filepath.Glob(pattern)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", pattern, err)
			}
			if matches = slices.DeleteFunc(matches, isDirectory); len(matches) == 0 {
				return nil, fmt.Errorf("%q: %w", pattern, os.ErrNotExist)
			}
			for _, match := range matches {
				files = append(files, filepath.Clean(match))
			}
		}
		slices.Sort(files)
		files = slices.Compact(files)
		partitions := make([]Partition, len(files))
		for i, file := range files {
			partitions[i].Context.SetString("file", file)
		}
		return partitions, nil
	})
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
