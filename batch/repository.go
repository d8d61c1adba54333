package batch

import (
	"context"
	"strings"
	"time"
)

// A Repository stores the state of job instances. It knows owners and records, and nothing of the
// rules of jobs. Its methods are safe for concurrent use. Package batchtest checks an implementation.
type Repository interface {
	// Acquire makes the caller the owner of an instance, which it creates if need be. It returns
	// ErrAlreadyRunning if the present owner is alive, and takes over from one that is not.
	// Until Release it keeps the lease alive, and calls notify, which must not block, with
	// ErrStopped once a stop is asked and with ErrFenced once the lease is lost.
	Acquire(ctx context.Context, job, key string, notify func(error)) (Lease, error)
	// Release gives a lease up. It does nothing to a later owner.
	Release(ctx context.Context, lease Lease) error
	// Save stores all the records or none, each in place of any with its Path and Start, and
	// reports whether a stop was asked. It returns ErrFenced unless the lease is the present one
	// and each Revision is one more than the highest stored for its Path.
	Save(ctx context.Context, lease Lease, records ...Record) (stop bool, err error)
	// Load returns the records that match, those of one Path in order of Start.
	Load(ctx context.Context, query Query) ([]Record, error)
	// RequestStop asks the present owner to stop, or returns ErrNotRunning. If that is because the
	// owner has died, saves without a token report the stop all the same, until the next Acquire.
	RequestStop(ctx context.Context, instance string) error
	// Instances lists a job's instances, or every job's for "", oldest first.
	Instances(ctx context.Context, job string) ([]Instance, error)
	// Delete removes the leased instance and its records. The lease must still be released.
	Delete(ctx context.Context, lease Lease) error
	// Persistent reports whether what is saved outlives the process.
	Persistent() bool
}

// A Transactor is a [Repository] whose transaction a step's own writes can share.
type Transactor interface {
	// Transact runs fn in a transaction, which a Save with fn's context joins.
	Transact(ctx context.Context, fn func(ctx context.Context) error) error
}

// A Lease is the right to save an instance's records.
type Lease struct {
	Instance string
	// Token grows with each Acquire. Zero stands for whoever owns the instance, if anyone does,
	// so that only revisions fence a Save.
	Token int64
	// Contested reports that the instance was once taken from an owner not known to be dead.
	Contested bool
}

// An Instance is a job with one set of identifying parameters.
type Instance struct {
	ID       string // random, and safe in a file name
	Job      string
	Key      string // a hash of the identifying parameters
	Running  bool   // it has an owner that is not known to be dead or silent
	Stopping bool   // that owner was asked to stop
}

// A Record is the stored state of one start of a step, or of the job itself.
type Record struct {
	Path     string // "" for the job; else "/" before each escaped name, from the job's step down
	Start    int    // 1 for the first start of this Path in the instance
	Revision int64  // counts the saves of this Path, over all its starts

	Execution   int // the Start of the job's record under which it started
	Index       int // its place among its siblings
	Round       int // grows when the step starts afresh, not when it resumes
	ParentRound int // the parent's Round; a record from an earlier one is never resumed
	Remote      bool

	Status   Status
	ExitCode string
	Failure  string
	Counts   Counts // of this start alone, without its children
	Context  ExecutionContext
	Params   ExecutionContext // only in the job's record
	Started  time.Time
	Ended    time.Time
}

// A Query selects an instance's records.
type Query struct {
	Instance    string
	Path        string
	Descendants bool // also those whose Path begins with Path + "/"
}

func (q Query) matches(path string) bool {
	rest, ok := strings.CutPrefix(path, q.Path)
	return ok && (rest == "" || q.Descendants && rest[0] == '/')
}
