package filescan

import (
	"io"

	"github.com/rowmill/rowmill/rows"
)

// A Stream is text that is cut block by block.
type Stream struct {
	In  io.Reader
	EOF bool
	// Carry is what was read and not used, which starts the next block.
	Carry []byte
}

// Fill copies what is carried to new memory, and reads until that has size bytes or the text ends.
func (s *Stream) Fill(a *rows.Arena, size int) ([]byte, error) {
	data := rows.Alloc[byte](a, max(size, len(s.Carry)))[:0]
	data = append(data, s.Carry...)
	for len(data) < size && !s.EOF {
		n, err := s.In.Read(data[len(data):size])
		if data, s.EOF = data[:len(data)+n], err == io.EOF; err != nil && !s.EOF {
			return nil, err
		}
	}
	return data, nil
}
