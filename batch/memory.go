package batch

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
)

// InMemory returns an empty repository that lasts as long as the process.
func InMemory() Repository { return &memory{} }

type memory struct {
	mu        sync.Mutex
	instances []*memoryInstance
}

type memoryInstance struct {
	Instance
	token   int64
	notify  func(error)
	records map[string][]Record // by path
}

func (m *memory) Persistent() bool { return false }

func (m *memory) Acquire(_ context.Context, job, key string, notify func(error)) (Lease, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.instances, func(in *memoryInstance) bool { return in.Job == job && in.Key == key })
	if i < 0 {
		i = len(m.instances)
		m.instances = append(m.instances, &memoryInstance{
			Instance: Instance{ID: rand.Text(), Job: job, Key: key}, records: map[string][]Record{},
		})
	}
	in := m.instances[i]
	if in.Running {
		return Lease{}, ErrAlreadyRunning
	}
	in.Running, in.notify = true, notify
	in.token++
	return Lease{Instance: in.ID, Token: in.token}, nil
}

func (m *memory) find(id string) *memoryInstance {
	for _, in := range slices.Backward(m.instances) {
		if in.ID == id {
			return in
		}
	}
	return nil
}

// held returns the instance if the lease is its present one.
func (m *memory) held(lease Lease) *memoryInstance {
	if in := m.find(lease.Instance); in != nil && in.Running && (lease.Token == 0 || lease.Token == in.token) {
		return in
	}
	return nil
}

func (m *memory) Release(_ context.Context, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if in := m.held(lease); in != nil {
		in.Running, in.Stopping, in.notify = false, false, nil
	}
	return nil
}

func (m *memory) Save(_ context.Context, lease Lease, records ...Record) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	in := m.held(lease)
	if in == nil {
		return false, ErrFenced
	}
	for _, r := range records {
		if r.Revision != lastOf(in.records[r.Path]).Revision+1 {
			return false, ErrFenced
		}
	}
	for _, r := range records {
		in.records[r.Path] = withRecord(in.records[r.Path], r)
	}
	return in.Stopping, nil
}

func (m *memory) Load(_ context.Context, query Query) ([]Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	in := m.find(query.Instance)
	if in == nil {
		return nil, nil
	}
	var found []Record
	for path, records := range in.records {
		if query.matches(path) {
			found = append(found, records...)
		}
	}
	return found, nil
}

func (m *memory) RequestStop(_ context.Context, instance string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	in := m.held(Lease{Instance: instance})
	if in == nil {
		return ErrNotRunning
	}
	in.Stopping = true
	in.notify(ErrStopped)
	return nil
}

func (m *memory) Instances(_ context.Context, job string) ([]Instance, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []Instance
	for _, in := range m.instances {
		if job == "" || in.Job == job {
			found = append(found, in.Instance)
		}
	}
	return found, nil
}

func (m *memory) Delete(_ context.Context, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	held := m.held(lease)
	if held == nil {
		return ErrFenced
	}
	m.instances = slices.DeleteFunc(m.instances, func(in *memoryInstance) bool { return in == held })
	return nil
}
