//go:build !purego

package format

// next is [byteSet.nextPortable] in SSE2, which every amd64 has.
func (s *byteSet) next(data []byte, from int) int { return nextSSE2(s, data, from) }

//go:noescape
func nextSSE2(s *byteSet, data []byte, from int) int
