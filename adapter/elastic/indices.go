package elastic

import (
	"context"
	"fmt"
	"net/http"
)

// indices returns the UUIDs of the indices that a name stands for, by their names.
func (a api) indices(ctx context.Context, name string) (map[string]string, error) {
	var reply map[string]struct{ Settings map[string]string }
	err := a.call(ctx, request{method: http.MethodGet, path: "/" + name + "/_settings/index.uuid", query: "flat_settings=true"}, &reply)
	if err != nil {
		return nil, fmt.Errorf("look up the index: %w", err)
	}
	uuids := map[string]string{}
	for index, own := range reply {
		uuids[index] = own.Settings["index.uuid"]
	}
	return uuids, nil
}

// refresh makes what was written to an index searchable. One that does not exist needs nothing.
func (a api) refresh(ctx context.Context, index string) error {
	err := a.retry.Do(ctx, func() error {
		answer, err := a.send(ctx, request{method: http.MethodPost, path: "/" + index + "/_refresh", query: "ignore_unavailable=true"})
		if err != nil {
			return err
		}
		var refreshed struct {
			Shards shards `json:"_shards"`
		}
		if err := answer.decode(&refreshed); err != nil {
			return err
		}
		return refreshed.Shards.err()
	})
	if err != nil {
		return fmt.Errorf("refresh the index: %w", err)
	}
	return nil
}

// createIndex succeeds if the index exists, as it does when a reply was lost or another process came first.
func (a api) createIndex(ctx context.Context, index string, body indexBody) error {
	err := a.call(ctx, request{method: http.MethodPut, path: "/" + index, body: encode(body)}, nil)
	if err != nil && !hasType(err, "resource_already_exists_exception") {
		return fmt.Errorf("create the index: %w", err)
	}
	return nil
}

func (a api) deleteIndex(ctx context.Context, index string) error {
	if err := a.call(ctx, request{method: http.MethodDelete, path: "/" + index}, nil); err != nil && statusOf(err) != http.StatusNotFound {
		return fmt.Errorf("delete the index %q: %w", index, err)
	}
	return nil
}

// aliases returns the indices that a name stands for, if any, each with the options of all its aliases.
func (a api) aliases(ctx context.Context, name string) (map[string]object, error) {
	var reply map[string]indexBody
	err := a.call(ctx, request{method: http.MethodGet, path: "/" + name + "/_alias"}, &reply)
	if err != nil && statusOf(err) != http.StatusNotFound {
		return nil, fmt.Errorf("look up the aliases of %q: %w", name, err)
	}
	aliases := map[string]object{}
	for index, body := range reply {
		aliases[index] = body.Aliases
	}
	return aliases, nil
}
