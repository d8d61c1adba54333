package main

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rowmill/rowmill/internal/testservice"
)

// ownSchema returns a URL under which tables are the test's own.
func ownSchema(t *testing.T, name string) string {
	address, err := url.Parse(testservice.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	exec := func(statement string) {
		conn, err := pgx.Connect(context.Background(), address.String())
		if err == nil {
			_, err = conn.Exec(context.Background(), statement)
			err = errors.Join(err, conn.Close(context.Background()))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	exec("CREATE SCHEMA " + name)
	t.Cleanup(func() { exec("DROP SCHEMA " + name + " CASCADE") })
	query := address.Query()
	query.Set("search_path", name)
	address.RawQuery = query.Encode()
	return address.String()
}

func TestRun(t *testing.T) {
	search, index := testservice.ElasticIndex(t)
	var out strings.Builder
	if err := run(t.Context(), &out, ownSchema(t, strings.ReplaceAll(index, "-", "_")), search, index); err != nil {
		t.Error(err)
	}
	want := `sent 3 and the index has {names: ["kettle","teapot","cup"]}
sent 3 and the index has {names: ["steel kettle","cup","saucer"]}
sent 0 and the index has {names: ["steel kettle","cup","saucer"]}
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}
