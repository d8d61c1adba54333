package loader

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rowmill/rowmill/rows"
)

// Structs sets *out to the rows, as [rows.ToStructs] would give them, once the run has succeeded.
func Structs[T any](out *[]T) Loader { return structs[T]{out} }

type structs[T any] struct{ out *[]T }

func (structs[T]) String() string { return fmt.Sprintf("[]%v", reflect.TypeFor[T]()) }

func (s structs[T]) Traits() Traits {
	return Traits{Staged: true, Borrows: true, Replaces: fmt.Sprintf("%p", s.out)}
}

func (s structs[T]) Prepare(_ context.Context, setup Setup) (Target, error) {
	if s.out == nil {
		return nil, errors.New("loader.Structs needs the address of a slice, not nil")
	}
	decoder, err := rows.NewStructDecoder[T](setup.Schema)
	if err != nil {
		return nil, err
	}
	encode := func(chunk rows.Rows, fail rows.Fail) ([]T, int, error) {
		items := decoder.Decode(chunk, fail)
		return items, len(items), nil
	}
	return newCollector(setup, encode, func(parts [][]T) (func(), error) {
		all := slices.Concat(parts...)
		return func() { *s.out = all }, nil
	}), nil
}
