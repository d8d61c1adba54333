package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An ExecutionContext is what a step saves in order to restart: integers, strings and bytes by key.
//
// Keys that begin with "batch." are the engine's.
//
// It is a value: the zero value is empty, and a copy is independent. Reading a key that is missing
// or of another type panics with a [*KeyError], which the engine turns into the step's failure.
type ExecutionContext struct {
	slots []slot // sorted by key, and never changed in place
}

type slot struct {
	key   string
	kind  slotKind
	value string
}

type slotKind byte

const (
	intSlot    slotKind = 'i'
	stringSlot slotKind = 's'
	bytesSlot  slotKind = 'b'
)

var slotKindNames = map[slotKind]string{intSlot: "integer", stringSlot: "string", bytesSlot: "bytes"}

// A KeyError reports a read of a context key or a parameter that is missing or of another type.
type KeyError struct {
	Key  string
	in   string
	want string
}

func (e *KeyError) Error() string { return fmt.Sprintf("no %s %q in the %s", e.want, e.Key, e.in) }

// Has reports whether the key is set.
func (c ExecutionContext) Has(key string) bool {
	_, found := c.find(key)
	return found
}

// Keys returns the keys in order.
func (c ExecutionContext) Keys() []string {
	keys := make([]string, len(c.slots))
	for i, s := range c.slots {
		keys[i] = s.key
	}
	return keys
}

// Int returns the integer under key.
func (c ExecutionContext) Int(key string) int64 {
	n, _ := strconv.ParseInt(c.get(key, intSlot), 10, 64) // checked when set or decoded
	return n
}

// IntOr returns the integer under key, or fallback if the key is not set.
func (c ExecutionContext) IntOr(key string, fallback int64) int64 {
	if !c.Has(key) {
		return fallback
	}
	return c.Int(key)
}

// String returns the string under key.
func (c ExecutionContext) String(key string) string { return c.get(key, stringSlot) }

// Bytes returns a copy of the bytes under key.
func (c ExecutionContext) Bytes(key string) []byte { return []byte(c.get(key, bytesSlot)) }

// SetInt sets key to an integer.
func (c *ExecutionContext) SetInt(key string, value int64) {
	c.set(slot{key, intSlot, strconv.FormatInt(value, 10)})
}

// SetString sets key to a string.
func (c *ExecutionContext) SetString(key, value string) { c.set(slot{key, stringSlot, value}) }

// SetBytes sets key to a copy of value.
func (c *ExecutionContext) SetBytes(key string, value []byte) {
	c.set(slot{key, bytesSlot, string(value)})
}

// Delete removes the key if it is set.
func (c *ExecutionContext) Delete(key string) {
	if i, found := c.find(key); found {
		c.slots = slices.Concat(c.slots[:i], c.slots[i+1:])
	}
}

// Equal reports whether both contexts hold the same keys and values.
func (c ExecutionContext) Equal(other ExecutionContext) bool {
	return slices.Equal(c.slots, other.slots)
}

func (c ExecutionContext) find(key string) (int, bool) {
	return slices.BinarySearchFunc(c.slots, key, func(s slot, key string) int { return strings.Compare(s.key, key) })
}

func (c ExecutionContext) get(key string, kind slotKind) string {
	i, found := c.find(key)
	if !found || c.slots[i].kind != kind {
		panic(&KeyError{Key: key, in: "execution context", want: slotKindNames[kind]})
	}
	return c.slots[i].value
}

func (c *ExecutionContext) set(s slot) {
	i, found := c.find(s.key)
	after := i
	if found {
		after++
	}
	c.slots = slices.Concat(c.slots[:i], []slot{s}, c.slots[after:])
}

// section returns the keys that begin with prefix, without it.
func (c ExecutionContext) section(prefix string) (part ExecutionContext) {
	for _, s := range c.slots {
		if key, ok := strings.CutPrefix(s.key, prefix); ok {
			part.slots = append(part.slots, slot{key, s.kind, s.value})
		}
	}
	return part
}

// setSection replaces the keys that begin with prefix by part's.
func (c *ExecutionContext) setSection(prefix string, part ExecutionContext) {
	from, _ := c.find(prefix)
	to := from
	for to < len(c.slots) && strings.HasPrefix(c.slots[to].key, prefix) {
		to++
	}
	c.slots = slices.Concat(c.slots[:from], part.slots, c.slots[to:])
	for i := range part.slots {
		c.slots[from+i].key = prefix + part.slots[i].key
	}
}

const contextFormat = 1

var errDamagedContext = errors.New("the execution context is damaged")

// MarshalBinary encodes the context, led by its format version. It never fails.
func (c ExecutionContext) MarshalBinary() ([]byte, error) {
	data := binary.AppendUvarint([]byte{contextFormat}, uint64(len(c.slots)))
	for _, s := range c.slots {
		data = append(data, byte(s.kind))
		for _, text := range [...]string{s.key, s.value} {
			data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
		}
	}
	return data, nil
}

// UnmarshalBinary decodes what MarshalBinary wrote. A later format is an [ErrNewerFormat].
func (c *ExecutionContext) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] == 0 {
		return errDamagedContext
	}
	if data[0] > contextFormat {
		return fmt.Errorf("the execution context has format %d: %w", data[0], ErrNewerFormat)
	}
	count, n := binary.Uvarint(data[1:])
	if n <= 0 {
		return errDamagedContext
	}
	var slots []slot
	for data = data[1+n:]; len(data) > 0; {
		s, rest, ok := cutSlot(data)
		if !ok || len(slots) > 0 && slots[len(slots)-1].key >= s.key {
			return errDamagedContext
		}
		slots, data = append(slots, s), rest
	}
	if count != uint64(len(slots)) {
		return errDamagedContext
	}
	c.slots = slots
	return nil
}

func cutSlot(data []byte) (s slot, rest []byte, ok bool) {
	s.kind, rest = slotKind(data[0]), data[1:]
	for _, text := range [...]*string{&s.key, &s.value} {
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest[n:])) {
			return s, nil, false
		}
		*text, rest = string(rest[n:][:size]), rest[n:][size:]
	}
	if s.kind == intSlot {
		_, err := strconv.ParseInt(s.value, 10, 64)
		return s, rest, err == nil
	}
	return s, rest, slotKindNames[s.kind] != ""
}
