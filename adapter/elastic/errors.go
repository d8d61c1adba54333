package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/rowmill/rowmill/batch"
)

// A ServerError is the server's refusal of a request, or of one document.
type ServerError struct {
	// Status is the HTTP status.
	Status int
	// Type, such as "mapper_parsing_exception", is empty if the server gave none.
	Type string
	// Reason is the server's explanation, followed by its causes.
	Reason string
}

func (e *ServerError) Error() string {
	text := fmt.Sprintf("%d %s", e.Status, cmp.Or(e.Type, http.StatusText(e.Status)))
	if e.Reason != "" {
		text += ": " + e.Reason
	}
	return text
}

// statusOf returns the status of the ServerError in err, or 0.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*ServerError](err); ok {
		return refusal.Status
	}
	return 0
}

// hasType reports whether err is the server's refusal of that type.
func hasType(err error, kind string) bool {
	refusal, ok := errors.AsType[*ServerError](err)
	return ok && refusal.Type == kind
}

// A cause is an error as the server writes it.
type cause struct {
	Type      string  `json:"type"`
	Reason    string  `json:"reason"`
	CausedBy  *cause  `json:"caused_by"`
	RootCause []cause `json:"root_cause"`
	Index     string  `json:"index"`
	Header    object  `json:"header"`
}

func (c cause) refusal(status int) *ServerError {
	return &ServerError{Status: status, Type: c.Type, Reason: c.explain()}
}

// asError returns a [*ServerError], marked as transient if the status says that it may pass.
func (c cause) asError(status int) error {
	err := c.refusal(status)
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return batch.Transient(err)
	}
	return err
}

func (c cause) explain() string {
	text := c.Reason
	add := func(reason string) {
		if !strings.Contains(text, reason) {
			text = strings.TrimPrefix(text+": "+reason, ": ")
		}
	}
	if c.CausedBy != nil {
		add(c.CausedBy.explain())
	}
	if len(c.RootCause) > 0 {
		add(c.RootCause[0].Reason)
	}
	return text
}

// shards is the part of a reply that says how many shards took part.
type shards struct {
	Total    int `json:"total"`
	Failed   int `json:"failed"`
	Failures []struct {
		Reason cause `json:"reason"`
	} `json:"failures"`
}

func (s shards) err() error {
	if s.Failed == 0 {
		return nil
	}
	text := fmt.Sprintf("%d of %d shards failed", s.Failed, s.Total)
	if len(s.Failures) > 0 {
		text += ": " + s.Failures[0].Reason.explain()
	}
	return batch.Transient(errors.New(text))
}
