package postgres

import (
	"context"

	"github.com/rowmill/rowmill/loader"
)

// findPlaces identifies the relations that hold a table's rows: itself, its partitions and heirs,
// and what a view reads. A server is known by when it started, whatever its address.
func (s session) findPlaces(ctx context.Context, name tableName) (places []string, err error) {
	schema := ""
	if len(name) > 1 {
		schema = name[0]
	}
	err = s.QueryRow(ctx, `WITH RECURSIVE reached(id) AS (
			SELECT to_regclass($1)::oid
			UNION SELECT next FROM reached, LATERAL (
				SELECT inhrelid FROM pg_inherits WHERE inhparent = id
				UNION ALL SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
					WHERE ev_class = id AND refclassid = 'pg_class'::regclass) AS step(next))
		SELECT array_agg(format('PostgreSQL %s %L %L %L', extract(epoch FROM pg_postmaster_start_time()), current_database(),
			coalesce(nspname, nullif($2::text, ''), current_schema()), coalesce(relname, $3::text)))
		FROM reached LEFT JOIN pg_class c ON c.oid = id LEFT JOIN pg_namespace n ON n.oid = relnamespace`,
		name.String(), schema, name[len(name)-1]).Scan(&places)
	return places, err
}

// Info implements [loader.Informer]. Two trials would not see each other's rows.
func (t *target) Info() loader.Info {
	info := loader.Info{Places: t.places, Clears: t.mode == replacing || t.deleteMissing, OneWriter: t.hasTrial()}
	if !t.direct {
		info.TablePrefix = t.stagePrefix()
		info.Leftovers = "the tables " + info.TablePrefix + "*"
	}
	return info
}
