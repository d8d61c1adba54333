package sqlrepo

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// ErrDamaged reports that the repository's data is not what was written.
var ErrDamaged = errors.New("the job repository is damaged")

// details holds the fields of a record that have no column.
type details struct {
	Execution   int          `json:"execution"`
	Index       int          `json:"index"`
	Round       int          `json:"round"`
	ParentRound int          `json:"parentRound"`
	Remote      bool         `json:"remote,omitempty"`
	ExitCode    string       `json:"exitCode,omitempty"`
	Failure     string       `json:"failure,omitempty"`
	Counts      batch.Counts `json:"counts"`
	Params      []byte       `json:"params"`
	Started     time.Time    `json:"started,omitzero"`
	Ended       time.Time    `json:"ended,omitzero"`
}

type recordRow struct {
	path            string
	start           int
	revision        int64
	status, details string
	context         []byte
}

func (row recordRow) checksum() int64 {
	text := fmt.Appendf(nil, "%s %d %d %s %s ", row.path, row.start, row.revision, row.status, row.details)
	return int64(crc32.Update(crc32.ChecksumIEEE(text), crc32.IEEETable, row.context))
}

func encode(r batch.Record) (recordRow, error) {
	saved, contextErr := r.Context.MarshalBinary()
	params, paramsErr := r.Params.MarshalBinary()
	text, err := json.Marshal(details{
		Execution: r.Execution, Index: r.Index, Round: r.Round, ParentRound: r.ParentRound, Remote: r.Remote,
		ExitCode: r.ExitCode, Failure: r.Failure, Counts: r.Counts, Params: params, Started: r.Started.UTC(), Ended: r.Ended.UTC(),
	})
	return recordRow{r.Path, r.Start, r.Revision, string(r.Status), string(text), saved}, errors.Join(contextErr, paramsErr, err)
}

func scanRecord(rows *sql.Rows) (batch.Record, error) {
	var row recordRow
	var checksum int64
	if err := rows.Scan(&row.path, &row.start, &row.revision, &row.status, &row.details, &row.context, &checksum); err != nil {
		return batch.Record{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	var d details
	err := json.Unmarshal([]byte(row.details), &d)
	r := batch.Record{
		Path: row.path, Start: row.start, Revision: row.revision, Status: batch.Status(row.status),
		Execution: d.Execution, Index: d.Index, Round: d.Round, ParentRound: d.ParentRound, Remote: d.Remote,
		ExitCode: d.ExitCode, Failure: d.Failure, Counts: d.Counts, Started: d.Started, Ended: d.Ended,
	}
	if checksum != row.checksum() {
		err = fmt.Errorf("%w: the checksum does not match", ErrDamaged)
	} else if err == nil {
		err = errors.Join(r.Context.UnmarshalBinary(row.context), r.Params.UnmarshalBinary(d.Params))
	}
	if err != nil {
		return r, fmt.Errorf("record %q, start %d: %w", row.path, row.start, err)
	}
	return r, nil
}

// Load returns the records that match.
func (r *Repository) Load(ctx context.Context, query batch.Query) ([]batch.Record, error) {
	// "0" is the byte after "/". The range uses the index, and the rest drops siblings such as "a-b".
	end := query.Path + "/"
	if query.Descendants {
		end = query.Path + "0"
	}
	return collect(ctx, r.db, scanRecord, `SELECT path, start, revision, status, details, context, checksum FROM rowmill_records
		WHERE instance = $1 AND path >= $2 AND path < $3 AND (path = $2 OR path >= $4) ORDER BY path, start`,
		query.Instance, query.Path, end, query.Path+"/")
}

// Save stores all the records or none. With no records it only reads.
func (r *Repository) Save(ctx context.Context, lease batch.Lease, records ...batch.Record) (stop bool, err error) {
	if len(records) == 0 {
		present, err := r.instances(ctx, leaseIsPresent, lease.Instance, lease.Token)
		if err != nil || len(present) == 0 {
			return false, cmp.Or(err, batch.ErrFenced)
		}
		return present[0].Stopping, nil
	}
	err = r.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if stop, err = r.admit(ctx, tx, lease); err != nil {
			return err
		}
		for _, record := range records {
			if err := r.put(ctx, tx, lease.Instance, record); err != nil {
				return err
			}
		}
		return nil
	})
	return stop, err
}

// admit checks the lease of a save. One without a token holds under any owner, so no takeover need wait for it.
func (r *Repository) admit(ctx context.Context, tx *sql.Tx, lease batch.Lease) (stop bool, err error) {
	if lease.Token != 0 || r.dialect.ForUpdate == "" {
		return r.fence(ctx, tx, lease)
	}
	return scanStop(tx.QueryRowContext(ctx, `SELECT stopping FROM rowmill_instances WHERE `+leaseIsPresent, lease.Instance, lease.Token))
}

// put stores a record that has its path's next revision. The saves of one path take turns by
// locking its first row, or by making it.
func (r *Repository) put(ctx context.Context, tx *sql.Tx, instance string, record batch.Record) error {
	row, err := encode(record)
	if err != nil {
		return err
	}
	if lock := r.dialect.ForUpdate; lock != "" && row.revision > 1 {
		_, err := tx.ExecContext(ctx, `SELECT 1 FROM rowmill_records WHERE instance = $1 AND path = $2 ORDER BY start LIMIT 1 `+lock, instance, row.path)
		if err != nil {
			return err
		}
	}
	var revision int64
	err = tx.QueryRowContext(ctx, `SELECT revision FROM rowmill_records WHERE instance = $1 AND path = $2 ORDER BY start DESC LIMIT 1`,
		instance, row.path).Scan(&revision)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if row.revision != revision+1 {
		return batch.ErrFenced
	}
	result, err := tx.ExecContext(ctx, `INSERT INTO rowmill_records (instance, path, start, revision, status, details, context, checksum)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (instance, path, start) DO UPDATE SET revision = excluded.revision,
		status = excluded.status, details = excluded.details, context = excluded.context, checksum = excluded.checksum
		WHERE rowmill_records.revision < excluded.revision`,
		instance, row.path, row.start, row.revision, row.status, row.details, row.context, row.checksum())
	if err != nil {
		return err
	}
	if stored, err := result.RowsAffected(); err != nil || stored == 0 {
		return cmp.Or(err, batch.ErrFenced)
	}
	return nil
}
