// Package spill keeps the chunks of a barrier: in memory while its budget allows,
// and otherwise in files of Arrow IPC frames.
package spill

import (
	"context"
	"path"
	"sync"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Space is the memory and the folder of one barrier in one run. It is safe for concurrent use.
type Space struct {
	env barrier.Env

	mu     sync.Mutex
	folder string        // made when it is first needed
	free   int64         // of the bytes that piles may hold in memory
	held   [][]rows.Rows // by Pile.Held-1
}

// Open returns the barrier's space, whose piles may hold up to memory bytes before they go to disk.
// In a restartable run they hold nothing, so that any pile can be saved.
func Open(env barrier.Env, memory int64) *Space {
	if env.Restartable {
		memory = 0
	}
	return &Space{env: env, free: memory}
}

// Staging opens the folder of a barrier's space.
func Staging(ctx context.Context, env barrier.Env) (*storage.Staging, error) {
	return storage.Stage(ctx, env.Store, targetOf(env), env.Run, env.Durable)
}

func targetOf(env barrier.Env) string { return path.Join(env.Folder, env.Run) }

func (s *Space) path(ctx context.Context, file string) (_ string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder == "" {
		s.folder, err = s.env.Store.Workspace(ctx, targetOf(s.env), s.env.Run, s.env.Durable)
	}
	return s.folder + "/" + file, err
}

// Close removes the files, unless a restart will need them.
func (s *Space) Close(ctx context.Context, keep bool) error {
	s.held = nil
	if keep || s.folder == "" && !s.env.Restartable {
		return nil
	}
	if _, err := s.path(ctx, ""); err != nil { // an earlier run may have made the folder
		return err
	}
	return s.env.Store.Discard(ctx, s.folder)
}

// hold adds a chunk to those that a pile has in memory, if there is room.
func (s *Space) hold(p *Pile, chunk rows.Rows, size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size > s.free || p.Extents != nil {
		return false
	}
	if s.free -= size; p.Held == 0 {
		s.held = append(s.held, nil)
		p.Held = len(s.held)
	}
	s.held[p.Held-1] = append(s.held[p.Held-1], chunk)
	return true
}

// heldChunk returns chunk i of those that a pile has in memory, and if release is set, forgets it.
func (s *Space) heldChunk(p Pile, i int, release bool) (rows.Rows, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Held == 0 || i >= len(s.held[p.Held-1]) {
		return rows.Rows{}, false
	}
	chunk := s.held[p.Held-1][i]
	if release {
		s.held[p.Held-1][i] = rows.Rows{}
		s.free += int64(chunk.Footprint())
	}
	return chunk, true
}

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

// Release frees the memory of piles that will not be read again in this run.
func (s *Space) Release(piles ...Pile) {
	for _, p := range piles {
		for i, held := 0, true; held; i++ {
			_, held = s.heldChunk(p, i, true)
		}
	}
}
