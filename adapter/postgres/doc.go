// Package postgres reads and loads PostgreSQL tables, and keeps jobs' state in a database.
//
// [Read] and [Query] see one snapshot, and keep every value as it is. [Write] changes its table in
// one transaction, exactly once, and refuses a value that the column would change.
//
// A table's name is "table" or "schema.table", spelt as the catalog has it: nothing is folded to
// lower case. The caller owns the pool. What holds a connection for long takes it out of the pool
// and closes it afterwards, so no pool is too small, and a run may use more than its limit.
package postgres
