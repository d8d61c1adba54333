package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/loader"
)

const (
	stagePrefix = "rowmill_stage"
	// loadsTable has a row for each load of a job that was published, which commits with the load.
	loadsTable   = "rowmill_loads"
	loadsVersion = 1
)

// stagePrefix begins the names of this load's stages. It is short, since the server cuts long names.
func (t *target) stagePrefix() string {
	sum := sha256.Sum256([]byte(t.setup.Run))
	return fmt.Sprintf("%s_%x_", stagePrefix, sum[:12])
}

// Seal implements [loader.Target].
func (t *target) Seal(ctx context.Context, finished []loader.Position) (loader.Position, error) {
	if t.direct {
		return nil, detailed(t.session.run(ctx, checkConstraints))
	}
	var all []stage
	for _, position := range finished {
		stages, err := stagesFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		all = append(all, stages...)
	}
	return stagesFormat.Encode(all), nil
}

// Publish implements [loader.Target].
func (t *target) Publish(ctx context.Context, sealed loader.Position) error {
	if t.direct {
		return detailed(t.session.commit(ctx, t.pool))
	}
	stages, err := stagesFormat.Decode(sealed)
	if err != nil {
		return err
	}
	s, err := connect(ctx, t.pool)
	if err != nil {
		return err
	}
	defer s.close()
	if first, err := t.begin(ctx, s); err != nil || !first {
		return err
	}
	if err := checkStages(ctx, s, stages); err != nil {
		return err
	}
	if err := t.applyStages(ctx, s, stages); err != nil {
		return detailed(err)
	}
	return detailed(s.commit(ctx, t.pool))
}

// begin begins the publishing transaction, and reports whether no earlier one has committed.
// If one is still open, it waits for the outcome.
func (t *target) begin(ctx context.Context, s session) (first bool, err error) {
	// An owner that is paused here must not keep its successor waiting for ever.
	const begin = beginWriting + "; SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL synchronous_commit = on"
	if !t.setup.Restartable {
		return true, s.run(ctx, begin)
	}
	loads := t.table.name.beside(loadsTable).String()
	err = s.run(ctx, begin, lockSchema, "CREATE TABLE IF NOT EXISTS "+loads+
		" (run text PRIMARY KEY, version integer NOT NULL, target text NOT NULL, published timestamptz NOT NULL DEFAULT now())", "COMMIT", begin)
	if err != nil {
		return false, err
	}
	tag, err := s.Exec(ctx, "INSERT INTO "+loads+" VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", t.setup.Run, loadsVersion, t.Loader.table)
	return tag.RowsAffected() == 1, err
}

// checkStages finds rows that were lost while they waited, as in a failover.
func checkStages(ctx context.Context, s session, stages []stage) error {
	for _, stage := range stages {
		var found int64
		if err := s.QueryRow(ctx, "SELECT count(*) FROM "+stage.Table+" WHERE n < $1", stage.Next).Scan(&found); err != nil {
			return err
		}
		if found != stage.Rows {
			return fmt.Errorf("%d rows were staged in %s, and %d are there now", stage.Rows, stage.Table, found)
		}
	}
	return nil
}

func (t *target) applyStages(ctx context.Context, s session, stages []stage) error {
	if !t.table.exists || len(t.table.untyped) > 0 { // so that of two loads that would define it, the second finds that done
		if _, err := s.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtextextended('rowmill create ' || $1, 0))", t.Loader.table); err != nil {
			return err
		}
	}
	now, err := s.inspect(ctx, t.table.name)
	if err != nil {
		return err
	}
	if t.table.exists && !now.exists {
		return fmt.Errorf("table %s was dropped during the load", now.name)
	}
	names, types := typesOf(stages)
	if err := t.admit(now, names); err != nil {
		return err
	}
	for _, c := range now.columns {
		if staged := types[c.name]; len(staged) > 0 && widest(staged) != c.sql && !now.isUntyped(c.name) {
			return fmt.Errorf("column %q was changed from %s to %s during the load", c.name, widest(staged), c.sql)
		}
	}
	if now, err = s.settleTypes(ctx, now, types); err != nil {
		return err
	}
	lacking := each(now.lacks(names), func(name string) field { return field{Column: name, Type: widest(types[name])} })
	if now, err = t.provide(ctx, s, now, lacking); err != nil {
		return err
	}
	if !now.exists { // there are no columns to make it of
		if slices.ContainsFunc(stages, func(s stage) bool { return s.Rows > 0 }) {
			return fmt.Errorf("table %s cannot be created for rows that have no columns", now.name)
		}
		return nil
	}
	ready := t.lock()
	if len(t.keys) > 0 { // or a join would be planned for a few rows
		ready = append(ready, each(stages, func(s stage) string { return "ANALYZE (SKIP_LOCKED) " + s.Table + " (n)" })...)
	}
	if err := s.run(ctx, ready...); err != nil {
		return err
	}
	if t.hasTrial() && t.mode != replacing {
		return t.applyInOrder(ctx, s, now, stages, 0, count(stages))
	}
	c := t.changeOf(now, stages, 0, count(stages))
	return s.run(ctx, append(c.clear(), c.apply()...)...)
}

// Close implements [loader.Target].
func (t *target) Close(ctx context.Context, keepStaged bool) error {
	if t.session.close(); t.direct || keepStaged {
		return nil
	}
	t.dropForsaken(ctx)
	stages, err := findStages(ctx, t.pool, t.stagePrefix())
	if err != nil {
		return err
	}
	for _, stage := range stages {
		const lockNotAvailable = "55P03" // a paused owner has the stage, which is left to it
		if err := stage.Drop(ctx, t.pool); err != nil && code(err) != lockNotAvailable {
			return err
		}
	}
	return nil
}
