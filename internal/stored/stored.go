// Package stored gives a format version to what one run saves for another to read.
package stored

import (
	"encoding/json"
	"fmt"
)

// A Format is one version of one kind of saved value.
type Format[T any] struct {
	Name    string
	Version int
}

type envelope[T any] struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Value   T      `json:"value"`
}

// Encode returns v as JSON under the format's name and version.
// It panics if T is not a type that JSON can hold.
func (f Format[T]) Encode(v T) []byte {
	data, err := json.Marshal(envelope[T]{f.Name, f.Version, v})
	if err != nil {
		panic(err)
	}
	return data
}

// Decode reads what Encode wrote, and refuses any other format or version.
func (f Format[T]) Decode(data []byte) (v T, err error) {
	var e envelope[json.RawMessage]
	if err = json.Unmarshal(data, &e); err == nil {
		switch {
		case e.Format != f.Name:
			return v, fmt.Errorf("found a saved %q in place of a %s", e.Format, f.Name)
		case e.Version != f.Version:
			return v, fmt.Errorf("the saved %s has format version %d, and this Rowmill reads version %d", f.Name, e.Version, f.Version)
		}
		err = json.Unmarshal(e.Value, &v)
	}
	if err != nil {
		return v, fmt.Errorf("the saved %s is damaged: %w", f.Name, err)
	}
	return v, nil
}
