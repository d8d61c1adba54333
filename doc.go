// Package rowmill has no code of its own. It is the map of an ETL library whose flows start in
// [github.com/rowmill/rowmill/flow]:
//
//	report, err := flow.Extract(extractor.CSV("orders.csv")).
//		Filter(expr.Col("status").Eq("paid")).
//		Load(loader.NDJSON("paid.ndjson")).
//		Run(ctx)
//
// Each package's path is github.com/rowmill/rowmill/ and its name:
//
//	flow              chains a source, operations and targets, and runs or shows them
//	extractor, loader read and write CSV, JSON, text and Go values
//	expr              columns, conditions, functions and aggregates
//	entry, rows       types and values; rows and schemas
//	transformer       operations with more options than a flow's methods have
//	batch             jobs of several steps, their parameters and their repositories
//	storage           where files are
//	flow/flowtest     tests a flow with no server
//
// Whatever needs another library is under adapter/:
//
//	parquet, arrow, avro, excel, xml        more file formats
//	postgres, sqldb, elastic, httpapi, blob servers and object storage
//	sqlite                                  a job repository in one file
//	chart                                   charts as SVG or PNG
//	progress, telemetry, htmlreport         watching a run
//	temporal                                a job on many machines
package rowmill
