package sqldb_test

import (
	"context"
	"database/sql"
	"log"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite"

	"github.com/rowmill/rowmill/adapter/sqldb"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	db, err := sql.Open("sqlite", filepath.Join(dir, "shop.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	write := flow.Extract(extractor.CSVFrom(strings.NewReader("id,status\n1,new\n2,new\n1,paid\n"))).Load(sqldb.Write(db, "orders").Upsert("id"))
	if _, err := write.Run(ctx); err != nil {
		log.Fatal(err)
	}
	read := flow.Extract(sqldb.Read(db, "orders").ByKey("id"))
	if err := read.Show(ctx, 10); err != nil {
		log.Fatal(err)
	}
	// Output:
	//    id | status
	// int64 | string
	// ------+-------
	//     1 | paid
	//     2 | new
	// (2 rows)
}
