package postgres

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/internal/stored"
)

// A readState is what must be the same when a read is resumed, or joined from another process.
type readState struct {
	Key     []string `json:"key"`
	Columns []string `json:"columns"` // names and types
	// Odd names the columns that have odd values, once Surveyed.
	Odd      []string `json:"odd,omitempty"`
	Surveyed bool     `json:"surveyed"`
	// Snapshot is set for joining. It lasts as long as the source that shared it is open.
	Snapshot string `json:"snapshot,omitempty"`
}

var stateFormat = stored.Format[readState]{Name: "state of a PostgreSQL table", Version: 1}

func (s *source) state() readState {
	state := readState{Key: s.key, Surveyed: !s.Guessing()}
	for _, r := range s.readings {
		state.Columns = append(state.Columns, quote(r.name)+" "+r.sql)
		if !r.holder.Equal(readingOf(r.column, false).holder) {
			state.Odd = append(state.Odd, r.name)
		}
	}
	return state
}

// State implements [extractor.Resumable].
func (s *source) State() ([]byte, error) {
	if !s.byKey {
		return nil, nil
	}
	return stateFormat.Encode(s.state()), nil
}

// Share implements [extractor.Sharer].
func (s *source) Share() ([]byte, error) {
	state := s.state()
	state.Snapshot = s.snapshot
	return stateFormat.Encode(state), nil
}

func (s *source) restore(then readState) error {
	if now := s.state(); !slices.Equal(then.Key, now.Key) || !slices.Equal(then.Columns, now.Columns) {
		return errors.New("the table's columns or its key have changed since the checkpoint")
	}
	if then.Surveyed {
		s.settle(then.Odd)
	}
	return nil
}
