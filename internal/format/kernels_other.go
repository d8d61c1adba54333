//go:build !amd64 || purego

package format

func (s *byteSet) next(data []byte, from int) int { return s.nextPortable(data, from) }
func (l *loom) run(from, to int)                  { l.runPortable(from, to) }
