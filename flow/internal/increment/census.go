package increment

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/rowmill/rowmill/extractor"
)

// A census counts rows in buckets, by their cursor. Rows that go can only lower a bucket,
// so one that has grown shows a new row, even where more have gone than have come.
type census []int64

func (c *census) count(at ordinal, u unit, n int64) {
	if at == none || at == null {
		return
	}
	if u == times {
		at = at.down(millisecond) / millisecond
	}
	c.put(int((at%extractor.Buckets+extractor.Buckets)%extractor.Buckets), n)
}

func (c *census) put(bucket int, n int64) {
	if *c == nil {
		*c = make(census, extractor.Buckets)
	}
	(*c)[bucket] += n
}

func (c *census) add(other census) {
	for bucket, n := range other {
		c.put(bucket, n)
	}
}

// beyond returns how many of its rows cannot be among those of an earlier census.
func (c census) beyond(earlier census) (n int64) {
	for bucket, count := range c {
		if earlier != nil {
			count -= max(earlier[bucket], 0)
		}
		n += max(count, 0)
	}
	return n
}

func (c census) total() int64 { return c.beyond(nil) }

// MarshalJSON writes each bucket that is not empty as the step from the one before it, and its count.
func (c census) MarshalJSON() ([]byte, error) {
	data, last := []byte{}, 0
	for bucket, n := range c {
		if n != 0 {
			data, last = binary.AppendVarint(binary.AppendUvarint(data, uint64(bucket-last)), n), bucket
		}
	}
	return json.Marshal(data)
}

func (c *census) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	for bucket := uint64(0); len(data) > 0; {
		step, n := binary.Uvarint(data)
		count, m := binary.Varint(data[max(n, 0):])
		if bucket += step; n <= 0 || m <= 0 || bucket >= extractor.Buckets {
			return errors.New("the counts of rows are damaged")
		}
		c.put(int(bucket), count)
		data = data[n+m:]
	}
	return nil
}
