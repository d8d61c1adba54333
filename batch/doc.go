// Package batch runs jobs that can be restarted.
//
// A [Job] is a sequence of steps. A job's name and its [Params] make an instance, and each
// [Job.Run] of an instance is an execution. An instance completes once: after a failure, a stop
// or a crash, running it again skips the steps that completed and gives the others the
// [ExecutionContext] that they last committed.
//
// A [Step] is a function ([NewStep]), a repeated call ([TaskletStep]), a stream of items
// ([ChunkStep]) or a parent of other steps ([PartitionStep], [Split], a Job).
//
// A [Repository] keeps the state and lets one process own an instance at a time. A checkpoint is
// saved after its chunk is written, so a crash between the two repeats that chunk, unless the
// writer goes back to its saved position or shares the repository's transaction.
package batch
