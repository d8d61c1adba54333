// Package arrow joins flows to Apache Arrow: to record readers in memory, and to IPC files and streams.
//
// [FromRecords] and [Records] share memory with arrow-go wherever the layouts agree. [Read] takes a file,
// a folder or a glob, and reads only the columns that a flow needs. [Write] makes a file that appears
// whole or not at all. Both keep every Rowmill type, can be partitioned, and go on after a crash.
package arrow
