package sqlrepo

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/pause"
)

type instanceRow struct {
	batch.Instance
	owner          string
	token, expires int64
	contested      bool
	expired        bool
}

func (r *Repository) instances(ctx context.Context, where string, args ...any) ([]instanceRow, error) {
	return collect(ctx, r.db, func(rows *sql.Rows) (in instanceRow, err error) {
		err = rows.Scan(&in.ID, &in.Job, &in.Key, &in.owner, &in.token, &in.expires, &in.Stopping, &in.contested, &in.expired)
		return in, err
	}, `SELECT id, job, job_key, owner, token, expires, stopping, contested, expires < `+r.dialect.Now+`
		FROM rowmill_instances WHERE `+where+` ORDER BY serial`, args...)
}

// vacant reports whether the instance has no owner, or one that is known to be dead.
func (r *Repository) vacant(ctx context.Context, in instanceRow) (bool, error) {
	if in.owner == "" || r.dialect.Locks == nil {
		return in.owner == "", nil
	}
	return r.dialect.Locks.Dead(ctx, in.owner)
}

// Instances lists a job's instances, or every job's for "", oldest first.
func (r *Repository) Instances(ctx context.Context, job string) ([]batch.Instance, error) {
	rows, err := r.instances(ctx, `job = $1 OR $1 = ''`, job)
	if err != nil {
		return nil, err
	}
	instances := make([]batch.Instance, len(rows))
	for i, in := range rows {
		vacant, err := r.vacant(ctx, in)
		if err != nil {
			return nil, err
		}
		in.Running = !vacant && !in.expired
		in.Stopping = in.Stopping && in.Running
		instances[i] = in.Instance
	}
	return instances, nil
}

// Acquire makes the caller the instance's owner. Beside an owner that may be alive, it waits to
// see whether the lease is renewed or runs out.
func (r *Repository) Acquire(ctx context.Context, job, key string, notify func(error)) (batch.Lease, error) {
	owner, unlock := rand.Text(), func() error { return nil }
	if r.dialect.Locks != nil {
		var err error
		if unlock, err = r.dialect.Locks.Hold(ctx, owner); err != nil {
			return batch.Lease{}, err
		}
	}
	lease, err := r.claim(ctx, job, key, owner)
	if err != nil {
		return batch.Lease{}, errors.Join(err, unlock())
	}
	beating, cancel := context.WithCancel(context.Background())
	var heart sync.WaitGroup
	r.shared.mu.Lock()
	defer r.shared.mu.Unlock()
	r.shared.held[lease] = holding{unlock: unlock, stopRenewing: func() {
		cancel()
		heart.Wait()
	}}
	heart.Go(func() { r.beat(beating, lease, notify) })
	return lease, nil
}

func (r *Repository) claim(ctx context.Context, job, key, owner string) (batch.Lease, error) {
	var first *instanceRow
	for {
		rows, err := r.instances(ctx, `job = $1 AND job_key = $2`, job, key)
		if err == nil && len(rows) == 0 {
			_, err = r.exec(ctx, `INSERT INTO rowmill_instances (id, job, job_key) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
				rand.Text(), job, key)
			if err == nil {
				continue
			}
		}
		if err != nil {
			return batch.Lease{}, err
		}
		in := rows[0]
		vacant, err := r.vacant(ctx, in)
		switch {
		case err != nil:
			return batch.Lease{}, err
		case vacant || in.expired:
			lease := batch.Lease{Instance: in.ID, Token: in.token + 1, Contested: in.contested || !vacant}
			won, err := r.exec(ctx, `UPDATE rowmill_instances
				SET owner = $1, token = $2, contested = $3, stopping = FALSE, expires = `+r.dialect.Now+` + $4
				WHERE id = $5 AND token = $6 AND expires = $7`,
				owner, lease.Token, lease.Contested, r.lease.Milliseconds(), in.ID, in.token, in.expires)
			if won || err != nil {
				return lease, err
			}
		case first == nil:
			first = &in
		case in.token != first.token || in.expires != first.expires:
			return batch.Lease{}, batch.ErrAlreadyRunning
		}
		if err := pause.For(ctx, 20*time.Millisecond); err != nil {
			return batch.Lease{}, err
		}
	}
}

// beat renews the lease until ctx ends. A renewal that fails is just tried again, since the token
// keeps commits safe meanwhile.
func (r *Repository) beat(ctx context.Context, lease batch.Lease, notify func(error)) {
	for pause.For(ctx, r.lease/10) == nil {
		var stop bool
		err := r.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			stop, err = r.fence(ctx, tx, lease)
			return err
		})
		if errors.Is(err, batch.ErrFenced) {
			notify(batch.ErrFenced)
			return
		}
		if stop {
			notify(batch.ErrStopped)
		}
	}
}

const leaseIsPresent = `id = $1 AND owner <> '' AND (token = $2 OR $2 = 0)`

// fence checks the lease and locks the instance against a takeover until tx ends. It renews the
// lease only for its holder, so that workers cannot keep a dead launcher's alive.
func (r *Repository) fence(ctx context.Context, tx *sql.Tx, lease batch.Lease) (stop bool, err error) {
	expires, args := "expires", []any{lease.Instance, lease.Token}
	if r.shared.holds(lease) {
		expires, args = r.dialect.Now+" + $3", append(args, r.lease.Milliseconds())
	}
	return scanStop(tx.QueryRowContext(ctx, `UPDATE rowmill_instances SET expires = `+expires+`
		WHERE `+leaseIsPresent+` RETURNING stopping`, args...))
}

// scanStop reads the row of an instance whose lease is present.
func scanStop(row *sql.Row) (stop bool, err error) {
	if err = row.Scan(&stop); errors.Is(err, sql.ErrNoRows) {
		err = batch.ErrFenced
	}
	return stop, err
}

func (s *shared) holds(lease batch.Lease) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held := s.held[lease]
	return held
}

// end stops renewing a lease, and returns what drops its lock.
func (s *shared) end(lease batch.Lease) (unlock func() error) {
	s.mu.Lock()
	h, held := s.held[lease]
	delete(s.held, lease)
	s.mu.Unlock()
	if !held {
		return func() error { return nil }
	}
	h.stopRenewing()
	return h.unlock
}

// Release gives the lease up. The lock goes last, so that it still tells of a crash in between.
func (r *Repository) Release(ctx context.Context, lease batch.Lease) error {
	unlock := r.shared.end(lease)
	_, err := r.exec(ctx, `UPDATE rowmill_instances SET owner = '', stopping = FALSE WHERE `+leaseIsPresent, lease.Instance, lease.Token)
	if r.dialect.Flush != "" && Tx(ctx) == nil {
		_, _ = r.db.ExecContext(ctx, r.dialect.Flush) // the log keeps the commits otherwise
	}
	return errors.Join(err, unlock())
}

// RequestStop asks the instance's owner to stop, and any workers that have outlived it.
func (r *Repository) RequestStop(ctx context.Context, instance string) error {
	rows, err := r.instances(ctx, `id = $1`, instance)
	if err != nil {
		return err
	}
	for _, in := range rows {
		vacant, err := r.vacant(ctx, in)
		if err != nil {
			return err
		}
		asked, err := r.exec(ctx, `UPDATE rowmill_instances SET stopping = TRUE WHERE `+leaseIsPresent, in.ID, in.token)
		if asked && !vacant || err != nil {
			return err
		}
	}
	return batch.ErrNotRunning
}

// Delete removes the leased instance and its records.
func (r *Repository) Delete(ctx context.Context, lease batch.Lease) error {
	return r.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if _, err := r.fence(ctx, tx, lease); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM rowmill_records WHERE instance = $1`, lease.Instance); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM rowmill_instances WHERE id = $1`, lease.Instance)
		return err
	})
}
