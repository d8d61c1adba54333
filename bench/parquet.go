package main

var (
	parquetToNDJSON = workload{
		name: "parquet-to-ndjson", from: parquet, to: ndjson, everyShape: true, output: unchanged,
		entrants: againstPeers("copy", selectAllSQL),
	}
	csvToParquet = workload{
		name: "csv-to-parquet", from: csv, to: parquet, everyShape: true, output: withTotal,
		entrants: againstPeers("convert", convertSQL),
	}
	parquetJoin  = inParquet(joinWorkload("parquet-join", "customer_id"), orders.name)
	parquetSort  = inParquet(sortWorkload("sort", ""), orders.name).named("parquet-sort")
	parquetGroup = inParquet(groupWorkload("parquet-group", text("key")), "distinct-keys")
)

func inParquet(w workload, shape string) workload {
	w.from, w.to, w.shape = parquet, parquet, shape
	return w
}
