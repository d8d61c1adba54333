// Package opcode names the aggregates and the window functions, for package expr and the barriers that compute them.
package opcode

// An Aggregate is what an expr.Aggregate computes. Its text is as in plans.
type Aggregate string

// The aggregate functions.
const (
	CountRows       Aggregate = "count_rows"
	Count           Aggregate = "count"
	CountDistinct   Aggregate = "count_distinct"
	Sum             Aggregate = "sum"
	Mean            Aggregate = "mean"
	Min             Aggregate = "min"
	Max             Aggregate = "max"
	First           Aggregate = "first"
	Last            Aggregate = "last"
	Collect         Aggregate = "collect"
	CollectDistinct Aggregate = "collect_distinct"
	StringJoin      Aggregate = "string_join"
	StdDev          Aggregate = "stddev"
	Variance        Aggregate = "variance"
	Quantile        Aggregate = "quantile"
)

// An Analytic is what an expr.Analytic computes. Its text is as in plans.
type Analytic string

// The analytic functions.
const (
	RowNumber   Analytic = "row_number"
	Rank        Analytic = "rank"
	DenseRank   Analytic = "dense_rank"
	PercentRank Analytic = "percent_rank"
	NTile       Analytic = "ntile"
	Lag         Analytic = "lag"
	Lead        Analytic = "lead"
	FirstValue  Analytic = "first_value"
	LastValue   Analytic = "last_value"
)
