package arrow

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// sound reports whether an array's values lie within its buffers and children. Most arrays become
// columns as they are, and nothing checks them later. What else is wrong shows when they are converted.
func (s rawArray) sound() bool {
	n := s.length
	if n < 0 || n > math.MaxInt32 || len(s.buffers[0]) > 0 && int64(len(s.buffers[0])) < (n+7)/8 {
		return false
	}
	t := storageOf(s.dataType)
	switch t.ID() {
	case arrow.STRING, arrow.BINARY:
		return ascend[int32](s.buffers[1], n, int64(len(s.buffers[2])))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return ascend[int64](s.buffers[1], n, int64(len(s.buffers[2])))
	case arrow.LIST, arrow.MAP:
		return ascend[int32](s.buffers[1], n, s.children[0].length)
	case arrow.LARGE_LIST:
		return ascend[int64](s.buffers[1], n, s.children[0].length)
	case arrow.LIST_VIEW:
		return within[int32](s.buffers[1], s.buffers[2], n, s.children[0].length)
	case arrow.LARGE_LIST_VIEW:
		return within[int64](s.buffers[1], s.buffers[2], n, s.children[0].length)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return int64(len(s.buffers[1])) >= 16*n
	case arrow.FIXED_SIZE_LIST:
		return s.children[0].length >= n*int64(t.(*arrow.FixedSizeListType).Len())
	case arrow.STRUCT, arrow.SPARSE_UNION:
		return !slices.ContainsFunc(s.children, func(child rawArray) bool { return child.length < n })
	case arrow.DENSE_UNION:
		for i, at := range arrow.GetData[int32](s.buffers[2])[:n] {
			if at < 0 || int64(at) >= s.children[t.(arrow.UnionType).ChildIDs()[s.buffers[1][i]]].length {
				return false
			}
		}
	}
	fixed, ok := t.(arrow.FixedWidthDataType)
	return !ok || int64(len(s.buffers[1])) >= (n*int64(fixed.BitWidth())+7)/8
}

func ascend[T int32 | int64](data []byte, n, end int64) bool {
	offsets := arrow.GetData[T](data)
	return n == 0 || int64(len(offsets)) > n && offsets[0] >= 0 && int64(offsets[n]) <= end && slices.IsSorted(offsets[:n+1])
}

func within[T int32 | int64](starts, sizes []byte, n, end int64) bool {
	for i, start := range arrow.GetData[T](starts)[:n] {
		if size := arrow.GetData[T](sizes)[i]; start < 0 || size < 0 || int64(size) > end-int64(start) {
			return false
		}
	}
	return true
}
