package elastic

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// indices returns the UUIDs of the indices that a name stands for, by their names.
func (a api) indices(ctx context.Context, name string) (map[string]string, error) {
	return a.setting(ctx, name, "index.uuid")
}

// setting returns its value in each index that a name stands for.
func (a api) setting(ctx context.Context, name, key string) (map[string]string, error) {
	var reply map[string]struct{ Settings map[string]string }
	err := a.call(ctx, request{method: http.MethodGet, path: "/" + name + "/_settings/" + key, query: "flat_settings=true"}, &reply)
	if err != nil {
		return nil, fmt.Errorf("look up the index: %w", err)
	}
	values := map[string]string{}
	for index, own := range reply {
		values[index] = own.Settings[key]
	}
	return values, nil
}

// shardsOfOne returns how many shards a name stands for if they are known to be of one index, and else 0.
func (a api) shardsOfOne(ctx context.Context, name string) (shards int, _ error) {
	if strings.ContainsAny(name, "*,:") { // a search may expand it otherwise, or in another cluster
		return 0, nil
	}
	counts, err := a.setting(ctx, name, "index.number_of_shards")
	if statusOf(err)/100 == 4 { // the user may only read, or the search will say what is wrong
		return 0, nil
	}
	if len(counts) == 1 {
		shards, _ = strconv.Atoi(slices.Collect(maps.Values(counts))[0]) // a serverless project hides it
	}
	return shards, err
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
