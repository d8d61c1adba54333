package fileset

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/storage"
)

// A gauge follows how far the files have been read.
type gauge struct {
	once    sync.Once
	starts  []int64        // the sizes of the files before each, and at last of all
	reached []atomic.Int64 // in each file, by the latest reader from [Set.Decompressed]
}

func (s *Set) measured() *gauge {
	g := &s.gauge
	g.once.Do(func() {
		g.starts, g.reached = make([]int64, len(s.Files)+1), make([]atomic.Int64, len(s.Files))
		for i, file := range s.Files {
			g.starts[i+1] = g.starts[i] + file.Size
		}
	})
	return g
}

// Offset returns about how many stored bytes of all files lie before an offset in one file's text.
// In a compressed file, it goes by how far that has been read. The file may be one past the last.
func (s *Set) Offset(file int, offset int64) int64 {
	if offset > 0 && storage.Compressed(s.Files[file].Name) {
		offset = s.Reached(file)
	}
	starts := s.measured().starts
	return min(starts[file]+offset, starts[min(file+1, len(s.Files))])
}

// Reached returns how many stored bytes of a file its latest reader from [Set.Decompressed] has taken.
func (s *Set) Reached(file int) int64 { return s.measured().reached[file].Load() }

type countingReader struct {
	io.ReadCloser
	count *atomic.Int64
}

func (s *Set) counting(file int, raw io.ReadCloser) io.ReadCloser {
	count := &s.measured().reached[file]
	count.Store(0)
	return countingReader{raw, count}
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.count.Add(int64(n))
	return n, err
}
