package elastic

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/batch"
)

// An outcome is the server's answer for one item of a bulk request.
type outcome struct {
	status  int
	failure *cause // or nil
	index   string // if it was asked for
}

// divertedCause stands for the refusal that Elasticsearch keeps to itself, and reports as a success,
// where a data stream has a failure store.
var divertedCause = cause{Type: "failure_store", Reason: "the data stream did not take the document; its failure store (::failures) has the reason"}

func readOutcomes(answer reply, n int) ([]outcome, error) {
	outcomes, r := make([]outcome, 0, n), newReader(answer.body)
	readField := func(name []byte) error {
		value, err := r.raw()
		switch own := &outcomes[len(outcomes)-1]; {
		case err != nil:
		case string(name) == `"status"`:
			own.status, err = strconv.Atoi(string(value))
		case string(name) == `"_index"`:
			own.index = unquote(value)
		case string(name) == `"error"`:
			err = json.Unmarshal(value, &own.failure)
		case string(name) == `"failure_store"` && string(value) == `"used"`:
			own.failure = &divertedCause
		}
		return err
	}
	err := r.members(func(name []byte) error {
		if string(name) != `"items"` {
			return r.SkipValue()
		}
		return r.items(func() error {
			outcomes = append(outcomes, outcome{})
			err := r.members(func([]byte) error { return r.members(readField) })
			if own := &outcomes[len(outcomes)-1]; own.failure == &divertedCause {
				own.status = http.StatusBadRequest
			}
			return err
		})
	})
	if err == nil && len(outcomes) != n {
		return nil, fmt.Errorf("the server answered for %d of %d documents", len(outcomes), n)
	}
	return outcomes, malformed(err)
}

const conflictType = "version_conflict_engine_exception"

func conflictIn(index, id string) outcome {
	return outcome{status: http.StatusConflict, failure: &cause{Type: conflictType, Index: index, Reason: fmt.Sprintf("[%s]: document already exists in %s", id, index)}}
}

func (o outcome) isConflict() bool { return o.failure != nil && o.failure.Type == conflictType }

// settle marks the items that their outcomes settle, and returns the others with the gravest reason.
func (t *bulkTarget) settle(part []*item, outcomes []outcome) (again []*item, err error) {
	held := map[string]bool{} // a write that is sent again takes the later ones to its id with it
	for i, it := range part {
		o := outcomes[i]
		if held[it.id] {
			again = append(again, it)
			continue
		}
		deletedNothing := o.status == http.StatusNotFound && o.failure == nil
		if it.written = o.status/100 == 2 || deletedNothing || t.version != "" && o.isConflict(); it.written {
			continue
		}
		why := cmp.Or(o.failure, &cause{})
		failure := why.asError(o.status)
		switch {
		case t.action.updates() && o.isConflict(): // another writer came between its read and its write
			failure = batch.Transient(failure)
		case t.blamesDocument(o.status, why):
			it.refusal = why.refusal(o.status)
			continue
		}
		failure = t.guardRepeat(fmt.Errorf("document %q: %w", it.id, failure))
		if err == nil || mayPass(err) && !mayPass(failure) {
			err = failure
		}
		again, held[it.id] = append(again, it), true
	}
	return again, err
}

func mayPass(err error) bool { return batch.IsTransient(err) && !errors.Is(err, errInDoubt) }

// blamesDocument tells a bad document, which may be skipped, from trouble with the whole load.
func (t *bulkTarget) blamesDocument(status int, why *cause) bool {
	switch {
	case why.Type == "document_missing_exception", why.Type == "fail_processor_exception", why.Header["processor_type"] != nil && status != http.StatusTooManyRequests:
		return true
	case why.Type == "invalid_index_name_exception":
		return t.indexFrom != ""
	case why.Type == "index_closed_exception", strings.HasPrefix(why.Reason, "pipeline with id"), strings.Contains(why.explain(), "compile error"):
		return false
	}
	return status == http.StatusBadRequest || status == http.StatusConflict
}

// forgiveOwnConflicts turns the conflict of a create into a success where an earlier attempt,
// of this run or one before it, may have stored the document.
func (b *bulk) forgiveOwnConflicts(ctx context.Context, t *bulkTarget, part []*item, outcomes []outcome) error {
	type address struct {
		Index   string `json:"_index"`
		ID      string `json:"_id"`
		Routing string `json:"routing,omitempty"`
	}
	var doubted []int
	var addresses []address
	for i, o := range outcomes {
		switch {
		case !o.isConflict():
		case t.idsAreOwn():
			outcomes[i].status, outcomes[i].failure = http.StatusOK, nil
		default:
			doubted, addresses = append(doubted, i), append(addresses, address{o.failure.Index, part[i].id, part[i].routing})
		}
	}
	if doubted == nil {
		return nil
	}
	var found struct {
		Docs []struct {
			Source json.RawMessage `json:"_source"`
			Error  *cause
		}
	}
	err := t.api.call(ctx, request{method: http.MethodPost, path: "/_mget", body: encode(object{"docs": encode(addresses)})}, &found)
	if statusOf(err) == http.StatusForbidden { // the user may only write, and the conflicts stand
		return nil
	}
	if err == nil && len(found.Docs) != len(doubted) {
		err = malformed(errors.New("it lacks documents"))
	}
	if err != nil {
		return fmt.Errorf("compare with the documents that exist: %w", err)
	}
	for n, i := range doubted {
		if failure := found.Docs[n].Error; failure != nil && failure.Type != "security_exception" {
			return failure.asError(http.StatusServiceUnavailable)
		}
		if bytes.Equal(found.Docs[n].Source, b.body[part[i].second:part[i].to-1]) {
			outcomes[i].status, outcomes[i].failure = http.StatusOK, nil
		}
	}
	return nil
}
