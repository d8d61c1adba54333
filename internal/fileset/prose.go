package fileset

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/storage"
)

// notData matches the names of files that people and systems leave beside data.
var notData = regexp.MustCompile(`(?i)^((readme|license|licence|changelog)(\.txt|\.rst)?|.*\.(md|pdf)|thumbs\.db|desktop\.ini)$`)

// passOverProse takes such files out of a folder's listing, unless it has no others.
func (s *Set) passOverProse() {
	if s.input.Prose || storage.IsGlob(s.input.path) {
		return
	}
	isProse := func(f storage.File) bool { return notData.MatchString(path.Base(filepath.ToSlash(f.Name))) }
	data := slices.DeleteFunc(slices.Clone(s.Files), isProse)
	if len(data) == 0 {
		return
	}
	for _, f := range s.Files {
		if isProse(f) {
			s.Notes = append(s.Notes, f.Name+": passed over, since its name is not that of data; to read it, use a glob")
		}
	}
	s.Files = data
}
