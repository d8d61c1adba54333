// Command runner does one of the benchmark's Go tasks in a process of its own.
// It reads a [job.Job] from its standard input and prints a [job.Timing].
package main

import (
	"context"
	"fmt"

	"github.com/rowmill/rowmill/bench/job"
)

type task = func(context.Context, job.Job) error

var tasks = map[string]task{
	"convert":                  convert,
	"convert and sync":         convertAndSync,
	"convert durably":          convertDurably,
	"group by country":         groupBy("country"),
	"group by status, country": groupBy("status", "country"),
	"group by customer_id":     groupBy("customer_id"),
	"group by quantity":        groupBy("quantity"),
	"group by key":             groupBy("key"),
	"copy":                     between(copyRows),
	"folders":                  writeFolders,
	"copy loop":                copyLoop,
	"filter lines":             filterLines,
	"filter lines loop":        filterLinesLoop,
	"avro input":               avroInput,
	"statistics":               between(statistics),
	"describe":                 describe,
	"distinct":                 between(distinct),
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
	"map":                      between(mapRows),
	"chunk step":               chunkStep,
	"read rows":                readRows,
	"map loop":                 mapLoop,
	"read structs":             readStructs,
	"read structs loop":        readStructsLoop,
	"write structs":            writeStructs,
	"write structs loop":       writeStructsLoop,
	"sort":                     sortAll,
	"sort-with-limit":          sortWithLimit,
	"window":                   between(window),
	"conditionals":             between(conditionals),
	"integers":                 between(integers),
	"floats":                   between(floats),
	"decimals":                 between(decimals),
	"strings":                  between(texts),
	"regexps":                  between(regexps),
	"dates":                    between(dates),
	"casts":                    between(casts),
	"json-paths":               between(jsonPaths),
	"lists":                    between(lists),
	"hashes":                   between(hashes),
	"explode":                  between(explode),
}

func main() {
	job.Main(func(ctx context.Context, j job.Job) (job.Timing, error) {
		work, ok := tasks[j.Task]
		if !ok {
			return job.Timing{}, fmt.Errorf("no task %q", j.Task)
		}
		return job.Time(func() error { return work(ctx, j) })
	})
}
