package spill

// Release frees the memory of piles that will not be read again in this run.
func (s *Space) Release(piles ...Pile) {
	for _, p := range piles {
		for i, held := 0, true; held; i++ {
			_, held = s.heldChunk(p, i, true)
		}
	}
}
