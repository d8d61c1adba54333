// Command runner does one of the benchmark's Go tasks in a process of its own.
// It reads a [job.Job] from its standard input and prints a [job.Timing].
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/rowmill/rowmill/bench/job"
)

var tasks = map[string]func(context.Context, job.Job) error{
	"convert":                  convert,
	"convert and sync":         convertAndSync,
	"convert durably":          convertDurably,
	"group by country":         groupBy("country"),
	"group by status, country": groupBy("status", "country"),
	"group by customer_id":     groupBy("customer_id"),
	"group by key":             groupBy("key"),
	"copy":                     copyRows,
	"folders":                  writeFolders,
	"copy loop":                copyLoop,
	"filter lines":             filterLines,
	"filter lines loop":        filterLinesLoop,
	"avro input":               avroInput,
	"statistics":               statistics,
	"describe":                 describe,
	"distinct":                 distinct,
	"join on customer_id":      joinOn("customer_id", "email"),
	"join on email":            joinOn("email", "customer_id"),
	"load postgres":            onPostgres(loadPostgres),
	"export postgres":          onPostgres(exportPostgres),
	"load sqlite":              onSQLite(loadSQLite),
	"load sqlite loop":         onSQLite(loadSQLiteLoop),
	"export sqlite":            onSQLite(exportSQLite),
	"export sqlite loop":       onSQLite(exportSQLiteLoop),
	"export api":               exportAPI,
	"export api loop":          exportAPILoop,
	"import index":             onElastic(loadIndex(job.TargetIndex)),
	"export index":             onElastic(exportIndex(job.SourceIndex)),
	"copy index":               onElastic(copyIndex),
	"fill source index":        onElastic(loadIndex(job.SourceIndex)),
	"export target index":      onElastic(exportIndex(job.TargetIndex)),
	"map":                      mapRows,
	"chunk step":               chunkStep,
	"read rows":                readRows,
	"map loop":                 mapLoop,
	"read structs":             readStructs,
	"read structs loop":        readStructsLoop,
	"write structs":            writeStructs,
	"write structs loop":       writeStructsLoop,
	"sort":                     sortAll,
	"sort-with-limit":          sortWithLimit,
	"window":                   window,
	"conditionals":             family(conditionals),
	"integers":                 family(integers),
	"floats":                   family(floats),
	"decimals":                 family(decimals),
	"strings":                  family(texts),
	"regexps":                  family(regexps),
	"dates":                    family(dates),
	"casts":                    family(casts),
	"json-paths":               family(jsonPaths),
	"lists":                    family(lists),
	"hashes":                   family(hashes),
	"explode":                  family(explode),
}

func main() {
	log.SetFlags(0)
	var j job.Job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		log.Fatalf("read the job: %v", err)
	}
	task, ok := tasks[j.Task]
	if !ok {
		log.Fatalf("no task %q", j.Task)
	}
	timing, err := job.Time(func() error { return task(context.Background(), j) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(timing)
}
