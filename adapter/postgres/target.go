package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A target is a prepared load. It is direct or staged.
//
// A direct load has one writer, which changes the table chunk by chunk in one transaction.
// Any other load fills a [stage] for each writer, and changes the table when it is published.
type target struct {
	Loader
	setup  loader.Setup
	table  table
	model  table // of [Loader.DefineLike]
	places []string
	direct bool
	// straight means that a direct load copies into the table itself, and not by way of a temporary one.
	straight bool
	// session has a direct load's transaction, and any load's claim to the table.
	session session
}

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	name, err := parseTableName(l.table)
	if err != nil {
		return nil, err
	}
	l.keys = setup.Schema.ResolveAll(l.keys)
	t := &target{Loader: l, setup: setup}
	if err := t.checkOptions(); err != nil {
		return nil, err
	}
	if t.session, err = connect(ctx, l.pool); err != nil {
		return nil, err
	}
	if err := t.prepare(ctx, name); err != nil {
		t.session.close()
		return nil, err
	}
	return t, nil
}

func (t *target) checkOptions() error {
	keyed := t.mode != appending && t.mode != replacing
	switch {
	case keyed && len(t.keys) == 0:
		return errors.New("name the columns of the key")
	case t.deleteMissing && (!keyed || t.mode == deleting):
		return errors.New("DeleteMissing goes with Upsert, InsertIfAbsent, Update or History")
	case t.setup.Partial && (t.deleteMissing || t.mode == replacing):
		return errors.New("Replace and DeleteMissing cannot go with a cursor: the rows that earlier runs delivered would be deleted")
	case t.deleteMissing && t.setup.Skipping:
		return errors.New("DeleteMissing cannot go with flow.Skip: a row that was skipped would be deleted")
	}
	for _, key := range t.keys {
		if _, err := t.setup.Schema.Type(key); err != nil && !t.setup.Schema.IsOpen() {
			return err
		}
	}
	return nil
}

// loaded returns the columns of a schema that the load looks at.
func (t *target) loaded(schema rows.Schema) rows.Schema {
	return schema.Keep(func(name string) bool { return t.mode != deleting || slices.Contains(t.keys, name) })
}

func (t *target) prepare(ctx context.Context, name tableName) (err error) {
	if err := t.session.run(ctx, beginWriting); err != nil {
		return err
	}
	if t.table, err = t.session.inspect(ctx, name); err != nil {
		return err
	}
	if t.places, err = t.session.findPlaces(ctx, name); err != nil {
		return err
	}
	if t.like != nil {
		if t.model, err = t.session.modelOf(ctx, *t.like); err != nil {
			return fmt.Errorf("the types of %s: %w", t.like, err)
		}
	}
	schema := t.loaded(t.setup.Schema)
	if err := t.checkTable(ctx, schema); err != nil {
		return err
	}
	if t.setup.Restartable || t.setup.Partitions > 1 {
		t.session.close()
		return nil
	}
	// Two open transactions of one flow could wait for each other's rows, so only the first may be direct.
	var first bool
	err = t.session.QueryRow(ctx, "SELECT pg_try_advisory_lock(hashtextextended('rowmill table ' || $1, 0))", name[len(name)-1]).Scan(&first)
	if err != nil {
		return err
	}
	if t.direct = first && t.needsNoHindsight(schema); !t.direct {
		return t.session.run(ctx, "ROLLBACK")
	}
	if !t.table.exists {
		if t.table, err = t.provide(ctx, t.session, t.table, t.declared()); err != nil {
			return err
		}
	}
	t.straight = t.table.copyable && len(t.keys) == 0 && !slices.ContainsFunc(t.declared(), func(f field) bool { return f.AsText })
	return t.beginDirect(ctx)
}

// beginDirect readies the table for a direct load's first chunk.
func (t *target) beginDirect(ctx context.Context) error {
	return t.session.run(ctx, append(t.lock(), change{Loader: t.Loader, into: t.table.name.String()}.clear()...)...)
}

func (t *target) checkTable(ctx context.Context, schema rows.Schema) error {
	if err := t.admit(t.table, schema.Names()); err != nil {
		return err
	}
	switch lacking := t.table.lacks(t.keys); {
	case !t.table.exists && (t.mode == updating || t.mode == deleting):
		return errors.New("there is no such table")
	case !t.table.exists:
		return nil
	case len(lacking) > 0:
		return fmt.Errorf("the table has no column %s for the key", commas(lacking, quote))
	case t.mode == replacing && t.table.cascadesTo != "":
		return fmt.Errorf("to replace the rows would also change table %s through its foreign key: use Upsert with DeleteMissing", t.table.cascadesTo)
	case t.mode == recording && len(t.table.lacks([]string{validFrom, validTo})) > 0:
		return fmt.Errorf("a history needs the columns %s and %s", validFrom, validTo)
	case t.mode == upserting || t.mode == inserting:
		err := t.session.run(ctx, fmt.Sprintf("EXPLAIN INSERT INTO %s DEFAULT VALUES ON CONFLICT (%s) DO NOTHING", t.table.name, commas(t.keys, quote)))
		if code(err) == "42P10" {
			return fmt.Errorf("the table needs a unique index on (%s): %w", commas(t.keys, quote), err)
		}
		return err
	}
	return nil
}

// needsNoHindsight reports whether each chunk can be applied without knowing the later ones.
func (t *target) needsNoHindsight(schema rows.Schema) bool {
	switch {
	case schema.IsOpen() || schema.Len() == 0 || t.deleteMissing || t.mode == recording:
		return false
	case t.table.exists:
		settles := func(f entry.Field) bool { return t.table.isUntyped(f.Name) && f.Type.Kind != entry.KindNull }
		return len(t.table.lacks(schema.Names())) == 0 && !slices.ContainsFunc(schema.Fields(), settles)
	}
	return !slices.ContainsFunc(schema.Fields(), func(f entry.Field) bool { return f.Type.Kind == entry.KindAny })
}

// lock returns what makes loads take turns if their result rests on all of the table's rows.
func (t *target) lock() []string {
	if t.mode == replacing || t.mode == recording || t.deleteMissing {
		return []string{"LOCK TABLE " + t.table.name.String() + " IN SHARE UPDATE EXCLUSIVE MODE"}
	}
	return nil
}
