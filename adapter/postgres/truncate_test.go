package postgres_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestAReadThatWaitsForAReloadSeesItsRows(t *testing.T) {
	db := open(t, `CREATE TABLE s (id int) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF s DEFAULT;
		CREATE VIEW v AS TABLE s; INSERT INTO s VALUES (0)`)
	const truncate = "TRUNCATE part"
	for _, c := range []struct {
		source extractor.Extractor
		clear  string
	}{
		{postgres.Read(db.Pool, "s"), truncate},
		{postgres.Read(db.Pool, "v"), truncate},
		{postgres.Query(db.Pool, "SELECT * FROM s WHERE id > $1", 0), truncate},
		{postgres.Query(db.Pool, "TABLE part"), "DROP TABLE part; CREATE TABLE part (id int)"},
	} {
		reload, committed := db.begins(c.clear+"; INSERT INTO part VALUES (1), (2)"), make(chan error, 1)
		go func() {
			_, err := reload.Exec(t.Context(), `DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))
				LOOP PERFORM pg_sleep(0.001); END LOOP; END $$; COMMIT`)
			committed <- err
		}()
		n, err := flow.Extract(c.source).Count(t.Context())
		expect.Is(t, err, nil)
		expect.Is(t, <-committed, nil)
		expect.Equal(t, n, 2)
	}
}
