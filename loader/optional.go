package loader

import "github.com/rowmill/rowmill/storage"

// A FileStager is a target whose writers stage files. A flow on several machines checks that all
// have the same staging, before a row goes there.
type FileStager interface {
	Staging() *storage.Staging
}

// An Overlapper is a target that other loads can reach by another name, as a table by its views.
// A flow refuses two loads that share a place if either of them clears it.
type Overlapper interface {
	// Places identifies all that the target writes to. clears means that it removes rows that it
	// does not bring.
	Places() (places []string, clears bool)
}

// A Serial target may need to see all of its rows in order.
type Serial interface {
	// NeedsOneWriter keeps a run from splitting the rows that come to this target.
	NeedsOneWriter() bool
}
