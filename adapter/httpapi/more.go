package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// leadsOn matches the keys under which APIs say that there is another page.
var leadsOn = regexp.MustCompile(`(?i)^(@odata\.)?((has[_-]?)?next([_-]?(page|records))?([_-]?(url|uri|link|token|cursor|offset))?|has[_-]?more|continuation[_-]?token)$`)

// checkSingle fails if a first reply, in which the paging has found nothing, says elsewhere that there is more.
func (s *source) checkSingle(r reply) error {
	const advice = "which the paging does not follow: use NextURL, Cursor, Offset or PageNumber to match it, or OnePage"
	if nextLink(r.header) != "" {
		return fmt.Errorf("the reply has a Link header to a next page, %s; by default that header is followed", advice)
	}
	if at := s.findLead(bytes.TrimPrefix(r.body, []byte(byteOrderMark)), "", 3); at != "" {
		return fmt.Errorf("the reply shows at %q that there are more pages, %s", s.guard.hide(string(at)), advice)
	}
	return nil
}

// findLead looks through the objects around the rows, down to a depth.
func (s *source) findLead(value []byte, at jsontext.Pointer, depth int) jsontext.Pointer {
	var members map[string]json.RawMessage
	if depth == 0 || string(at) == s.pointer || json.Unmarshal(value, &members) != nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		inner := at.AppendToken(name)
		empty := slices.Contains([]string{"null", "false", "0", "-1", `""`, "{}", "[]"}, string(members[name]))
		if leadsOn.MatchString(name) && !empty && !inner.Contains(jsontext.Pointer(s.pointer)) {
			return inner
		}
		if found := s.findLead(members[name], inner, depth-1); found != "" {
			return found
		}
	}
	return ""
}
