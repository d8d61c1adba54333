// Package elastic reads from and writes to Elasticsearch and OpenSearch.
//
// [Search] reads every document that matches a query once, from one snapshot, or fails.
// [BulkIndex] writes each row under an id that a retry or a restart reuses, so nothing is stored
// twice. A failed run leaves what it had written, unless it is a [Loader.Rebuild].
// [Copy] joins the two without decoding a document.
//
// All take a [Transport], which the caller owns: the result of [Connect], or a client of
// go-elasticsearch. Which of the two servers answers is found out when a search starts.
package elastic
