package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
)

var (
	errCutShort = errors.New("a value runs past the end of its block")
	errTooDeep  = fmt.Errorf("a value nests more than %d deep, which is the limit", maxDepth)
	errTooMany  = errors.New("the block stands for far more values than its size accounts for")
)

// A cursor reads the values of a block. After a failure it gives zeros.
type cursor struct {
	data  []byte
	at    int
	err   error // after which the block cannot be followed
	bad   error // in one value of the record in hand
	depth int
	// budget is how much more may be built. It stops a few bytes from standing for billions of nulls.
	budget int64
	// careful has each string checked by itself, which is needed only to find one that is bad.
	careful bool
}

func (c *cursor) fail(err error) {
	if c.at = len(c.data); c.err == nil {
		c.err = err
	}
}

func (c *cursor) spend(n int64) bool {
	if n < 0 || n > c.budget {
		c.fail(errTooMany)
		return false
	}
	c.budget -= n
	return true
}

func (c *cursor) long() int64 {
	var u uint64
	for at, shift := c.at, uint(0); at < len(c.data) && shift < 64; at, shift = at+1, shift+7 {
		b := c.data[at]
		if u |= uint64(b&0x7F) << (shift & 63); b < 0x80 && (shift < 63 || b < 2) {
			c.at = at + 1
			return int64(u>>1) ^ -int64(u&1)
		}
	}
	c.fail(errCutShort)
	return 0
}

// small is [cursor.long] for a value that most often takes one byte.
func (c *cursor) small() int64 {
	if c.at < len(c.data) && c.data[c.at]&0x81 == 0 {
		c.at++
		return int64(c.data[c.at-1] >> 1)
	}
	return c.long()
}

// bytes reads size bytes or, if that is negative, as many as a length says.
func (c *cursor) bytes(size int) []byte {
	n := int64(size)
	if size < 0 {
		n = c.small()
	}
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail(errCutShort)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

// choice reads the number of one of n branches or symbols, or fails and returns -1.
func (c *cursor) choice(n int) int {
	i := c.small()
	if uint64(i) >= uint64(n) {
		c.fail(fmt.Errorf("a value is choice %d of a union or enum that has %d", i, n))
		return -1
	}
	return int(i)
}

// branch reads which of a union's types comes next, or fails and returns -1.
func (c *cursor) branch(n *node) int {
	if i := c.choice(len(n.children)); i >= 0 && c.spend(int64(n.children[i].cost)) {
		return i
	}
	return -1
}

// items reads how many items of an array or map come next, which is 0 at its end.
func (c *cursor) items(n *node) int64 {
	count := c.small()
	if count < 0 {
		count = -count
		c.long() // their size
	}
	if !c.spend(count) || !c.spend(count*int64(n.children[len(n.children)-1].cost)) {
		return 0
	}
	return count
}

// descend enters a recursive type. If it can, the caller takes one off depth when it is done.
func (c *cursor) descend(n *node) bool {
	if c.depth >= maxDepth {
		c.fail(errTooDeep)
	}
	if c.err != nil || !c.spend(int64(n.children[0].cost)) {
		return false
	}
	c.depth++
	return true
}

func (c *cursor) skip(n *node) {
	if n.null >= 0 && int64(c.choice(2)) == n.null {
		return
	}
	switch n.op {
	case opNull:
	case opBool:
		c.bytes(1)
	case opInt, opLong, opTime, opEnum:
		c.long()
	case opRecord:
		c.skipAll(n.children)
	case opArray, opMap:
		for count := c.items(n); count > 0; count = c.items(n) {
			for ; count > 0 && c.err == nil; count-- {
				c.skipAll(n.children)
			}
		}
	case opUnion:
		if i := c.branch(n); i >= 0 {
			c.skip(n.children[i])
		}
	case opRecursive:
		if c.descend(n) {
			c.skip(n.children[0])
			c.depth--
		}
	default:
		c.bytes(n.size)
	}
}

func (c *cursor) skipAll(nodes []*node) {
	for _, n := range nodes {
		c.skip(n)
	}
}

func appendBytes[T string | []byte](out []byte, data T) []byte {
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}
