package main

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// An end is IN or OUT.
type end struct {
	kind string // such as "csv" or "a table"
	// name is the same for all spellings of a path, and holds no secret. It is "" for a stream.
	name string
}

// A source is an opened IN.
type source struct {
	end
	extractor extractor.Extractor
	files     []storage.File // by their full names; none unless it is files
	database  string         // the full name of its SQLite file, if any
}

// A target is an opened OUT.
type target struct {
	end
	loader loader.Loader
	// exists is nil for a stream.
	exists func(context.Context) (bool, error)
	// adds means that a second load would hold the rows twice, and mustBeNew that the user has not allowed that.
	adds, mustBeNew bool
}

// A system is a kind of place that holds rows.
type system struct {
	source func(ctx context.Context, s *session, f *flags, address string) (source, error)
	target func(ctx context.Context, s *session, f *flags, address string) (target, error)
}

func systemOf(address string) (system, error) {
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case address == "":
		return system{}, usagef("the path is empty")
	case !isURL || scheme == "s3":
		return system{fileSource, fileTarget}, nil
	case isPostgres(address):
		return system{postgresSource, postgresTarget}, nil
	case scheme == "sqlite":
		return system{sqliteSource, sqliteTarget}, nil
	case scheme == "elastic" || scheme == "elastic+http":
		return system{indexSource, indexTarget}, nil
	}
	return system{}, usagef("a URL must start with postgres://, sqlite://, elastic://, elastic+http:// or s3://")
}

func openSource(ctx context.Context, s *session, f *flags, address string) (source, error) {
	system, err := systemOf(address)
	if err != nil {
		return source{}, err
	}
	return system.source(ctx, s, f, address)
}

func openTarget(ctx context.Context, s *session, f *flags, address string) (target, error) {
	system, err := systemOf(address)
	if err != nil {
		return target{}, err
	}
	return system.target(ctx, s, f, address)
}

// parseURL returns a server's URL, and its text without passwords.
func parseURL(address string) (u *url.URL, name string, err error) {
	// The parser's error would repeat the password, and an unescaped one can end up in any part.
	if u, err = url.Parse(address); err != nil || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return nil, "", usagef("the URL is malformed; percent-encode any of @ : / ? # %% in its password")
	}
	public := *u
	if u.User != nil {
		public.User = url.User(u.User.Username())
	}
	public.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		text, err := url.QueryUnescape(pair)
		return err != nil || strings.Contains(strings.ToLower(text), "password")
	}), "&")
	return u, public.String(), nil
}
