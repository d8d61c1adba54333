package batch

// Counts tally committed work only, so the counts of an instance's executions add up.
//
// Where a step has one writer, Read + Produced = Written + Filtered + Aggregated +
// ProcessSkipped + WriteSkipped. An item that could not be read is not in Read.
type Counts struct {
	Read       int64 `json:"read,omitempty"`
	Written    int64 `json:"written,omitempty"`
	Filtered   int64 `json:"filtered,omitempty"`   // dropped on purpose
	Produced   int64 `json:"produced,omitempty"`   // added by expansion
	Aggregated int64 `json:"aggregated,omitempty"` // absorbed into other items

	Skipped        int64 `json:"skipped,omitempty"` // the sum of the next three
	ReadSkipped    int64 `json:"readSkipped,omitempty"`
	ProcessSkipped int64 `json:"processSkipped,omitempty"`
	WriteSkipped   int64 `json:"writeSkipped,omitempty"`

	Commits   int64 `json:"commits,omitempty"`
	Rollbacks int64 `json:"rollbacks,omitempty"` // failed writes and tasklet calls
}

// Add returns c + d.
func (c Counts) Add(d Counts) Counts { return c.plus(d, 1) }

// Sub returns c - d.
func (c Counts) Sub(d Counts) Counts { return c.plus(d, -1) }

func (c Counts) plus(d Counts, sign int64) Counts {
	c.Read += sign * d.Read
	c.Written += sign * d.Written
	c.Filtered += sign * d.Filtered
	c.Produced += sign * d.Produced
	c.Aggregated += sign * d.Aggregated
	c.Skipped += sign * d.Skipped
	c.ReadSkipped += sign * d.ReadSkipped
	c.ProcessSkipped += sign * d.ProcessSkipped
	c.WriteSkipped += sign * d.WriteSkipped
	c.Commits += sign * d.Commits
	c.Rollbacks += sign * d.Rollbacks
	return c
}

// A Phase is the part of a step in which an item failed.
type Phase string

// The phases.
const (
	Reading    Phase = "read"
	Processing Phase = "process"
	Writing    Phase = "write"
)

// AddSkipped counts n skipped items, in Skipped and in the phase's own counter.
func (c *Counts) AddSkipped(phase Phase, n int64) {
	c.Skipped += n
	switch phase {
	case Reading:
		c.ReadSkipped += n
	case Processing:
		c.ProcessSkipped += n
	case Writing:
		c.WriteSkipped += n
	}
}
