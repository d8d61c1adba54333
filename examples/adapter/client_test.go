package adapter_test

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/examples/adapter"
	"github.com/rowmill/rowmill/internal/expect"
)

// A store in memory stands for the server.
type store struct {
	mu    sync.Mutex
	pairs map[string]adapter.Pair
}

func newClient() adapter.Client { return &store{pairs: map[string]adapter.Pair{}} }

func (s *store) List(_ context.Context, after string) (page []adapter.Pair, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(s.pairs)) {
		if key > after && len(page) < 7 {
			page = append(page, s.pairs[key])
		}
	}
	return page, nil
}

func (s *store) Put(_ context.Context, pairs []adapter.Pair) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range pairs {
		s.pairs[p.Key] = p
	}
	return nil
}

func TestTheManualShowsThisCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		expect.Is(t, err, nil)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	for file, start := range map[string]string{
		"client.go": "// A Pair", "read.go": "// Read", "write.go": "// Write", "conformance_test.go": "func pair",
	} {
		if _, code, found := strings.Cut(read(file), start); !found || !strings.Contains(read("../../docs/adapters.md"), code) {
			t.Errorf("docs/adapters.md lacks the code of %s", file)
		}
	}
}
