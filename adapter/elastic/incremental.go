package elastic

import (
	"context"
	"errors"
	"net/http"

	"github.com/rowmill/rowmill/extractor"
)

// Mark serves an incremental flow. It refreshes the index, if the user has the right to, since a
// document that is acknowledged and not yet searchable could fall behind the cursor for good.
// The bookmark is empty: the server does not know which documents are new.
func (s Extractor) Mark(ctx context.Context, _ extractor.Cursor, _ extractor.Bookmark) (extractor.Bookmark, error) {
	err := s.check()
	if err == nil {
		err = s.api.refresh(ctx, s.index)
	}
	if statusOf(err) == http.StatusForbidden {
		err = nil
	}
	return extractor.Bookmark{}, err
}

// Between is never called with the bookmarks of [Extractor.Mark].
func (Extractor) Between(string, extractor.Bookmark, extractor.Bookmark) (extractor.Extractor, error) {
	return nil, errors.ErrUnsupported
}
