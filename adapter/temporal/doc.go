// Package temporal runs a job's partitions on many machines, by way of a Temporal cluster.
//
// The launcher is the process that calls Run. Its [Handler] puts each partition on a task queue.
// Workers are the same program, in which [Serve] takes partitions off that queue and finds their
// steps by name. Temporal assigns the work, notices a lost worker and assigns its work again.
//
// The repository, which every process must share, holds the plan, the checkpoints and the
// failures, and fences a worker that was given up for lost. Temporal sees names alone.
package temporal
