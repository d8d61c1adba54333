package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
)

// A Loader is the loader that [BulkIndex] returns.
type Loader struct {
	api        api
	index      string
	id         ID
	chunkSize  int
	chunkBytes int
	inFlight   int

	action     action
	script     string
	repeatable bool
	pipeline   string
	// The names of entries, or empty.
	indexFrom, routing, version, deleteIf string

	definition       definition
	rebuild, keepOld bool
	copies           *Extractor // the verbatim search that the rows come from, or nil
}

// BulkIndex writes each row as a document of an index or alias, replacing any that has its id.
// The server creates a missing index. The documents are searchable when the run returns.
//
// A row counts as written once the server has confirmed it. One that the server refuses fails
// with a [*ServerError]. Writes to one id keep their order within a partition.
func BulkIndex(client Transport, index string) Loader {
	return Loader{api: newAPI(client), index: index, action: indexing, chunkSize: 5000, chunkBytes: 5 << 20, inFlight: 4}.Retry(defaultRetry)
}

// ID sets where the documents' ids come from; see [ID] for the default.
func (b Loader) ID(id ID) Loader {
	b.id = id
	return b
}

// Create refuses a row whose id another document has. Data streams take nothing else.
// If that document is the very same, the row counts as written: an earlier attempt may have stored it.
func (b Loader) Create() Loader {
	b.action = creating
	return b
}

// Update merges each row into the document with its id, and refuses the row if there is none.
func (b Loader) Update() Loader {
	b.action = updating
	return b
}

// Upsert is like [Loader.Update], and adds the documents that are missing.
func (b Loader) Upsert() Loader {
	b.action = upserting
	return b
}

// Delete removes the document with each row's id. One that is already gone counts as written.
func (b Loader) Delete() Loader {
	b.action = deleting
	return b
}

// DeleteIf removes the document for each row whose named entry is true, in order with the other writes.
// The entry is stored in the other documents, as false or null.
func (b Loader) DeleteIf(entry string) Loader {
	b.deleteIf = entry
	return b
}

// Script updates each document by a Painless script, whose params are the row's entries.
// With [Loader.Upsert], it starts from an empty document where there is none.
//
// A script must not run twice for a row. So the run fails if a reply is lost, and a job that
// can restart is refused, unless the script is [Loader.Repeatable].
func (b Loader) Script(source string) Loader {
	if b.script = source; b.action == indexing {
		b.action = updating
	}
	return b
}

// Repeatable promises that running the script again for some rows leaves the same documents.
func (b Loader) Repeatable() Loader {
	b.repeatable = true
	return b
}

// IndexFrom sends each row to the index that the named entry holds, unless that is null.
func (b Loader) IndexFrom(entry string) Loader {
	b.indexFrom = entry
	return b
}

// Routing routes each document by the named entry, unless that is null.
func (b Loader) Routing(entry string) Loader {
	b.routing = entry
	return b
}

// Version takes each document's external version from the named entry. The server keeps the highest,
// whatever the order of the writes. A row counts as written if it has that version or a higher one.
func (b Loader) Version(entry string) Loader {
	b.version = entry
	return b
}

// Pipeline passes the documents through an ingest pipeline.
func (b Loader) Pipeline(id string) Loader {
	b.pipeline = id
	return b
}

// ChunkSize sets the most documents in a request. The default is 5,000.
func (b Loader) ChunkSize(documents int) Loader {
	b.chunkSize = documents
	return b
}

// ChunkBytes sets the most bytes in a request; a larger document is sent alone. The default is 5 MiB.
func (b Loader) ChunkBytes(n int) Loader {
	b.chunkBytes = n
	return b
}

// InFlight sets how many requests each partition may have under way. The default is 4.
func (b Loader) InFlight(requests int) Loader {
	b.inFlight = requests
	return b
}

// Timeout sets how long one request may take. The default is 2 minutes.
func (b Loader) Timeout(d time.Duration) Loader {
	b.api.timeout = d
	return b
}

// Retry sets how documents are sent again after a passing failure. The default is batch.Retry(10).
func (b Loader) Retry(policy batch.RetryPolicy) Loader {
	b.api.retry = policy
	return b
}

func (b Loader) String() string {
	text := fmt.Sprintf("elastic.BulkIndex(%q)", b.index)
	if b.action != indexing {
		text += " to " + string(b.action)
	}
	if b.rebuild {
		text += ", rebuilt"
	}
	return text
}

// Traits does not promise to borrow, since documents are confirmed after their commit.
func (b Loader) Traits() loader.Traits {
	traits := loader.Traits{Staged: b.rebuild, Idempotent: !b.onlyOnce()}
	if b.rebuild {
		traits.Replaces = fmt.Sprintf("alias %s at %p", b.index, b.api.transport)
	}
	return traits
}

// onlyOnce reports whether a write must not be sent again if the server may have applied it.
func (b Loader) onlyOnce() bool { return b.script != "" && !b.repeatable }

func (b Loader) check(setup loader.Setup) error {
	changes := b.action != indexing && b.action != creating
	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{min(b.chunkSize, b.chunkBytes, b.inFlight) < 1, fmt.Sprintf("ChunkSize (%d), ChunkBytes (%d) and InFlight (%d) must each be at least 1", b.chunkSize, b.chunkBytes, b.inFlight)},
		{changes && b.id.kind == generated, "an update or a delete needs an ID"},
		{changes && b.pipeline != "", "a Pipeline does not apply to an update or a delete"},
		{b.script != "" && !b.action.updates(), "a Script goes only with Update or Upsert"},
		{b.onlyOnce() && setup.Restartable, "a restart would run the Script again for some rows; if that is harmless, mark it Repeatable"},
		{b.id.kind == generated && setup.Renumbering && !b.rebuild, "a restart of this job reads its source afresh, and generated ids could then double documents; set an ID, or use Rebuild"},
		{b.version != "" && (b.action != indexing && b.action != deleting || b.id.kind == generated), "a Version needs an ID, and does not apply to a create or an update"},
		{b.deleteIf != "" && (b.action != indexing && b.action != upserting || b.id.kind == generated), "DeleteIf needs an ID, and goes only with plain writes or Upsert"},
		{b.indexFrom != "" && (b.rebuild || b.definition.isSet()), "IndexFrom goes with neither Rebuild nor a definition; use an index template"},
		{b.rebuild && (b.action == updating || b.action == deleting), "Rebuild starts from an empty index, which has nothing to update or delete"},
		{b.rebuild && setup.Partial, "Rebuild would drop the documents that are not in this increment"},
		{b.keepOld && !b.rebuild, "KeepOld needs Rebuild"},
	} {
		if rule.broken {
			return errors.New(rule.text)
		}
	}
	for _, name := range b.addressEntries() {
		if _, err := setup.Schema.Type(name); err != nil {
			return err
		}
	}
	_, err := parseDefinition(b.definition.own)
	return cmp.Or(b.api.check(), checkIndex(b.index, false), b.id.check(), err)
}
