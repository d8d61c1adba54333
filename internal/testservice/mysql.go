package testservice

import (
	"context"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// MySQL returns the data source name, as go-sql-driver/mysql takes it, that ROWMILL_MYSQL_DSN holds.
// Without one it skips the test, or fails it under "make test" in CI.
// Tests share the server, so each needs its own database.
func MySQL(t testing.TB) string {
	t.Helper()
	return mySQL.address(t)
}

var mySQL = service{
	name:       "MySQL",
	variable:   "ROWMILL_MYSQL_DSN",
	env:        conda.Env{Name: "mysql", Packages: []string{"mysql-server=9.6"}, Files: []string{"bin/mysqld"}},
	prepare:    prepareMySQL,
	probe:      probeMySQL,
	stopSignal: syscall.SIGKILL,
}

// startMySQL takes the server's program and a port. It is one script because
// the data must be made as the server's user.
const startMySQL = `options="--no-defaults --skip-log-bin --performance-schema=OFF --innodb-use-native-aio=OFF
--innodb-flush-method=nosync --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF --innodb-redo-log-capacity=16M"
"$1" $options --datadir="$PWD/data" --initialize-insecure &&
exec "$1" $options --datadir="$PWD/data" --bind-address=127.0.0.1 --port="$2" --socket= --mysqlx=OFF`

func prepareMySQL(prefix, dir string) (launch, error) {
	port, err := keptPort(dir)
	return launch{args: []string{"/bin/sh", "-c", startMySQL, "sh", filepath.Join(prefix, "bin", "mysqld"), port}}, err
}

func probeMySQL(_ context.Context, dir string) (string, error) {
	port, err := portOnceLogged(dir, "ready for connections")
	return "root@tcp(127.0.0.1:" + port + ")/", err
}
