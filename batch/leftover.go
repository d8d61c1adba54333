package batch

import (
	"context"

	"github.com/rowmill/rowmill/internal/stored"
)

// A Leftover is something that a step keeps outside the repository for a restart. It holds no secret.
type Leftover struct {
	// Text tells a person what and where it is.
	Text string `json:"text"`
	// Folder is set if it is a folder, with all that is in it. The path is absolute if that is on a disk.
	Folder string `json:"folder,omitempty"`
	// TablePrefix is set if it is the tables whose names start so.
	TablePrefix string `json:"tablePrefix,omitempty"`
}

func (l Leftover) String() string { return l.Text }

const leftoversKey = "batch.staged"

var leftoversFormat = stored.Format[[]Leftover]{Name: "list of leftovers", Version: 1}

// NoteLeftovers names what the step keeps outside the repository for a restart, such as staged
// files. Until it completes, they are among the [Report.Leftovers] of the step and of its job.
// If they have changed, it saves the Context with them.
func (e *StepExecution) NoteLeftovers(ctx context.Context, leftovers ...Leftover) error {
	before := e.Context
	if e.Context.Delete(leftoversKey); len(leftovers) > 0 {
		e.Context.SetBytes(leftoversKey, leftoversFormat.Encode(leftovers))
	}
	if e.Context.Equal(before) {
		return nil
	}
	return e.save(ctx, Counts{})
}

func (r Record) leftovers() []Leftover {
	if r.Status == Completed || !r.Context.Has(leftoversKey) {
		return nil
	}
	leftovers, err := leftoversFormat.Decode(r.Context.Bytes(leftoversKey))
	if err != nil { // the rest of the report is still of use
		return []Leftover{{Text: "unknown: " + err.Error()}}
	}
	return leftovers
}
