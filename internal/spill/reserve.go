package spill

// Reserve takes memory from what the piles may hold, if there is that much.
func (s *Space) Reserve(size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size > s.free {
		return false
	}
	s.free -= size
	return true
}

// Unreserve gives back what Reserve took.
func (s *Space) Unreserve(size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free += size
}
