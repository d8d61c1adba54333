package batch

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
)

// A node holds the stored records of one step, or of the job, and those of its children.
type node struct {
	name     string
	path     string
	records  []Record // in order of Start
	children map[string]*node
	reached  bool // in this execution

	estimate   *estimate // of the present start, or nil
	phase      string
	dispatched bool // a handler has its children
}

func (n *node) child(name string) *node {
	c := n.children[name]
	if c == nil {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		c = &node{name: name, path: n.path + "/" + url.PathEscape(name)}
		n.children[name] = c
	}
	return c
}

// put files a record under its path, which is n's own or below it.
func (n *node) put(r Record) error {
	for _, escaped := range strings.Split(strings.TrimPrefix(r.Path, n.path), "/")[1:] {
		name, err := url.PathUnescape(escaped)
		if err != nil {
			return fmt.Errorf("stored step %q: %w", r.Path, err)
		}
		n = n.child(name)
	}
	n.records = withRecord(n.records, r)
	return nil
}

// total sums the counts of the step and its descendants over all executions.
func (n *node) total() Counts {
	var sum Counts
	for i := range n.records {
		sum = sum.Add(n.records[i].Counts)
	}
	for _, c := range n.children {
		sum = sum.Add(c.total())
	}
	return sum
}

func lastOf(records []Record) Record {
	if len(records) == 0 {
		return Record{}
	}
	return records[len(records)-1]
}

// withRecord puts r in place of the record with its Start, or after the others.
func withRecord(records []Record, r Record) []Record {
	for i := range records {
		if records[i].Start == r.Start {
			records[i] = r
			return records
		}
	}
	return append(records, r)
}

// A session is this process's hold on an instance, with a copy of the instance's records.
type session struct {
	repo      Repository
	lease     Lease
	job       string
	params    Params
	execution int
	remote    bool // it runs one partition for an owner elsewhere

	stop     chan struct{}
	stopOnce sync.Once
	cancel   context.CancelCauseFunc

	mu   sync.Mutex // guards every node
	root node
}

func newSession(ctx context.Context, repo Repository, job string) (*session, context.Context) {
	s := &session{repo: repo, job: job, stop: make(chan struct{}), root: node{name: job}}
	ctx, s.cancel = context.WithCancelCause(ctx)
	return s, ctx
}

// notify takes the repository's news of a stop or a takeover.
func (s *session) notify(news error) {
	if statusOf(news) == Stopped {
		s.stopOnce.Do(func() { close(s.stop) })
	} else {
		s.cancel(news)
	}
}

// load reads n's records from the repository.
func (s *session) load(ctx context.Context, n *node, descendants bool) error {
	records, err := s.repo.Load(ctx, Query{Instance: s.lease.Instance, Path: n.path, Descendants: descendants})
	if err != nil {
		return fmt.Errorf("loading from the repository: %w", err)
	}
	return s.remember(n, records)
}

func (s *session) remember(n *node, records []Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range records {
		if err := n.put(r); err != nil {
			return err
		}
	}
	return nil
}

// store saves records even if ctx has ended, because the work that they describe is done.
func (s *session) store(ctx context.Context, records ...Record) error {
	stop, err := s.repo.Save(context.WithoutCancel(ctx), s.lease, records...)
	if err != nil {
		return fmt.Errorf("saving to the repository: %w", err)
	}
	if stop {
		s.notify(ErrStopped)
	}
	return nil
}

// save stores and remembers records of n or its descendants.
func (s *session) save(ctx context.Context, n *node, records ...Record) error {
	if err := s.store(ctx, records...); err != nil {
		return err
	}
	return s.remember(n, records)
}

// amend saves a change to n's last record.
func (s *session) amend(ctx context.Context, n *node, change func(*Record)) error {
	r := s.last(n)
	r.Revision++
	change(&r)
	return s.save(ctx, n, r)
}

func (s *session) last(n *node) Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lastOf(n.records)
}

func (s *session) child(n *node, name string) *node {
	s.mu.Lock()
	defer s.mu.Unlock()
	return n.child(name)
}

// markReached makes n's step due even if it completed.
func (s *session) markReached(n *node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n.reached = true
}

func (s *session) wasReached(n *node) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return n.reached
}

func (s *session) forgetReached(parent *node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range parent.children {
		n.reached = false
	}
}
