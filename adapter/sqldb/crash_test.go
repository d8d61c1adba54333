package sqldb_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/adapter/sqlite"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// doomed kills the process just before or after its load is published.
type doomed struct {
	loader.Loader
	when string
}

type doomedTarget struct {
	loader.Target
	when string
}

func (d doomed) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	target, err := d.Loader.Prepare(ctx, setup)
	return doomedTarget{target, d.when}, err
}

func (d doomedTarget) Publish(ctx context.Context, sealed loader.Position) error {
	if d.when == "before" {
		testkill.Die()
	}
	err := d.Target.Publish(ctx, sealed)
	if err == nil && d.when == "after" {
		testkill.Die()
	}
	return err
}

// copyTable dies at the row with the name when, or as [doomed] does.
func copyTable(db database, repository, when string) flow.Report {
	repo, err := sqlite.OpenRepository(db.t.Context(), repository)
	if err != nil {
		db.t.Fatal(err)
	}
	defer repo.Close() //nolint:errcheck // the run's outcome is what counts
	db.SetMaxOpenConns(1)
	return mustRun(db.t, flow.Extract(sqldb.Read(db.DB, "t").ByKey("id")).Map(func(r rows.Row) (rows.Row, error) {
		if name, _ := rows.Value[string](r, "name"); name == when {
			testkill.Die()
		}
		return r, nil
	}).Load(doomed{sqldb.Write(db.DB, "copied"), when}), flow.Job(repo, "copy", nil), flow.ChunkSize(1000), flow.Workers(1))
}

func TestExactlyOnceAfterKills(t *testing.T) {
	const variable = "SQLDB_TEST_CHILD"
	if args := strings.Split(os.Getenv(variable), "\n"); len(args) == 4 {
		copyTable(open(t, args[0], args[1]), args[2], args[3])
		return
	}
	test := func(t *testing.T, db database) {
		repository := filepath.Join(t.TempDir(), "jobs.db")
		if db.driver == "sqlite" {
			repository, _, _ = strings.Cut(db.name, "?")
		}
		db.fill(14_000)
		db.run("CREATE TABLE copied (id bigint, name text)")
		for _, when := range []string{"n9000", "n13999", "before", "after"} {
			db.want("SELECT count(*) FROM copied", "0")
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestExactlyOnceAfterKills$")
			child.Env = append(os.Environ(), variable+"="+strings.Join([]string{db.driver, db.name, repository, when}, "\n"))
			if output, err := child.CombinedOutput(); err == nil || len(output) > 0 {
				t.Fatalf("%s: the child was not killed: %v\n%s", when, err, output)
			}
			db.want("SELECT DISTINCT 1 FROM rowmill_chunks", "1")
		}
		if counts := copyTable(db, repository, "").Counts; counts.Read != 14_000 || counts.Written != 14_000 {
			t.Errorf("got %+v", counts)
		}
		db.want("SELECT concat(count(*), '/', count(DISTINCT id)) FROM copied WHERE name = concat('n', id)", "14000/14000")
		db.want("SELECT count(*) FROM rowmill_chunks", "0")
	}
	onBoth(t, test)
	t.Run("MySQL", func(t *testing.T) { test(t, onMySQLWith(t, map[string]string{"cte_max_recursion_depth": "20000"})) })
}
