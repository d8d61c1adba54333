package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"

	"github.com/rowmill/rowmill/adapter/elastic"
)

// An index is what an elastic:// URL names.
type index struct {
	end
	client *elastic.Client
	index  string
}

// openIndex signs in with the API key in keyVariable, if any. Each end has its own, so that neither server sees the other's.
func openIndex(ctx context.Context, s *session, f *flags, address, keyVariable string) (index, error) {
	u, name, err := parseURL(address)
	if err != nil {
		return index{}, err
	}
	prefix, last := path.Split(u.Path)
	if u.Host == "" || last == "" {
		return index{}, usagef("the URL must be elastic://HOST[:PORT]/INDEX, or elastic+http:// without TLS")
	}
	u.Scheme, u.Path, u.RawPath = map[string]string{"elastic": "https", "elastic+http": "http"}[u.Scheme], prefix, ""
	var options []elastic.Option
	if key := os.Getenv(keyVariable); key != "" {
		options = append(options, elastic.APIKey(key))
	}
	if file, given := value[string](f, "ca-cert"); given {
		pem, err := os.ReadFile(file)
		if err != nil {
			return index{}, err
		}
		options = append(options, elastic.CACert(pem))
	}
	client, err := elastic.Connect(ctx, u.String(), options...)
	if err != nil {
		return index{}, err
	}
	s.onEnd(func() error { client.Close(); return nil })
	return index{end{"an index", name}, client, last}, nil
}

func (x index) exists(ctx context.Context) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "/"+url.PathEscape(x.index), nil)
	if err != nil {
		return false, err
	}
	reply, err := x.client.Perform(request)
	if err != nil {
		return false, err
	}
	if err = reply.Body.Close(); reply.StatusCode != http.StatusOK && reply.StatusCode != http.StatusNotFound {
		err = fmt.Errorf("asking whether %s exists: %s", x.name, reply.Status)
	}
	return reply.StatusCode == http.StatusOK, err
}

func indexSource(ctx context.Context, s *session, f *flags, address string) (source, error) {
	x, err := openIndex(ctx, s, f, address, "ROWMILL_IN_API_KEY")
	if err != nil {
		return source{}, err
	}
	search := elastic.Search(x.client, x.index)
	with(f, "query", &search, elastic.Extractor.Body)
	with(f, "by-key", &search, elastic.Extractor.ByKey)
	withAll(f, "metadata", &search, elastic.Extractor.Metadata)
	if fields := f.types(); f.on("typed") || fields != nil {
		search = search.Typed(fields...)
	}
	return source{end: x.end, extractor: search}, nil
}

func indexTarget(ctx context.Context, s *session, f *flags, address string) (target, error) {
	x, err := openIndex(ctx, s, f, address, "ROWMILL_OUT_API_KEY")
	if err != nil {
		return target{}, err
	}
	l := elastic.BulkIndex(x.client, x.index)
	turnOn(f, "replace", &l, elastic.Loader.Rebuild)
	withAll(f, "upsert", &l, func(l elastic.Loader, key ...string) elastic.Loader {
		if len(key) == 1 {
			return l.ID(elastic.EntryID(key[0]))
		}
		return l.ID(elastic.HashID(key...))
	})
	return serverTarget(f, x.end, l, x.exists), nil
}
