package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// describe returns a query's columns. In a transaction, its tables keep them until the end.
func (s session) describe(ctx context.Context, query string) ([]column, error) {
	description, err := s.PgConn().Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	types, err := s.lookUp(ctx,
		each(description.Fields, func(f pgconn.FieldDescription) uint32 { return f.DataTypeOID }),
		each(description.Fields, func(f pgconn.FieldDescription) int32 { return f.TypeModifier }))
	columns := make([]column, len(types))
	for i, t := range types {
		columns[i] = column{description.Fields[i].Name, t}
	}
	return columns, err
}

const typesQuery = `WITH RECURSIVE chain(type, mod, n) AS (
		SELECT * FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY
		UNION ALL SELECT typbasetype, typtypmod, n FROM chain JOIN pg_type ON oid = type AND typtype = 'd')
	SELECT t.oid, CASE t.oid WHEN 'money'::regtype THEN scale(0::money::numeric) ELSE chain.mod END,
		format_type(t.oid, chain.mod), format_type(t.oid, -1), typcategory::text, parts.types, parts.mods
	FROM chain JOIN pg_type t ON t.oid = chain.type AND typtype <> 'd', LATERAL (
		SELECT array_agg(type ORDER BY place) AS types, array_agg(mod ORDER BY place) AS mods FROM (
			SELECT typelem, chain.mod, 0 WHERE typcategory = 'A'
			UNION ALL SELECT rngsubtype, -1, 0 FROM pg_range WHERE typcategory = 'R' AND t.oid IN (rngtypid, rngmultitypid)
			UNION ALL SELECT atttypid, atttypmod, attnum FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
		) AS part(type, mod, place)) AS parts
	ORDER BY n`

// lookUp returns the types that have the given OIDs and modifiers.
func (s session) lookUp(ctx context.Context, oids []uint32, mods []int32) ([]pgType, error) {
	if len(oids) == 0 {
		return nil, nil
	}
	var partOIDs []uint32
	var partMods []int32
	result, _ := s.Query(ctx, typesQuery, oids, mods)
	types, err := pgx.CollectRows(result, func(row pgx.CollectableRow) (t pgType, err error) {
		var oids []uint32
		var mods []int32
		if err = row.Scan(&t.oid, &t.mod, &t.sql, &t.bare, &t.category, &oids, &mods); err == nil && t.category == categoryArray {
			t.element = oids[0]
		}
		t.parts, partOIDs, partMods = make([]pgType, len(oids)), append(partOIDs, oids...), append(partMods, mods...)
		return t, err
	})
	if err != nil {
		return nil, err
	}
	parts, err := s.lookUp(ctx, partOIDs, partMods)
	if err != nil {
		return nil, err
	}
	for i := range types {
		t := &types[i]
		parts = parts[copy(t.parts, parts):]
		if t.element != 0 && t.parts[0].sql != t.parts[0].bare {
			t.bare = t.parts[0].bare + "[]"
		}
		t.localZone = !s.inUTC()
	}
	return types, nil
}

func (s session) inUTC() bool {
	switch s.PgConn().ParameterStatus("TimeZone") {
	case "UTC", "Etc/UTC", "GMT", "Etc/GMT":
		return true
	}
	return false
}
