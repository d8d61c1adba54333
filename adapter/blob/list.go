package blob

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gocloud.dev/blob"

	"github.com/rowmill/rowmill/storage"
)

func (s *store) List(ctx context.Context, name string) ([]storage.File, error) {
	if isStaged(name) {
		pieces, err := s.pieces(ctx, name)
		if err != nil {
			return nil, err
		}
		return []storage.File{{Name: name, Size: sizeOf(pieces)}}, nil
	}
	folder := strings.TrimSuffix(name, "/") + "/"
	if name != folder && name != "." && name != "" {
		if file, err := s.stat(ctx, name); err == nil {
			return []storage.File{file}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	files, err := s.find(ctx, storage.Folder(folder))
	if err == nil && len(files) == 0 && storage.IsGlob(name) {
		var glob storage.Pattern
		if glob, err = storage.Glob(name); err == nil {
			files, err = s.find(ctx, glob)
		}
	}
	if err != nil {
		return nil, err
	}
	return storage.Listing(name, files)
}

// stat takes the version from the hash, where there is one, since a listing has no other.
func (s *store) stat(ctx context.Context, name string) (storage.File, error) {
	a, err := s.attributes(ctx, name)
	if err != nil {
		return storage.File{}, err
	}
	file := storage.File{Name: name, Size: a.Size, Version: a.ETag}
	if len(a.MD5) > 0 {
		file.Version = hex.EncodeToString(a.MD5)
	}
	return file, nil
}

func (s *store) attributes(ctx context.Context, name string) (a *blob.Attributes, err error) {
	err = call(ctx, "stat", name, func() (err error) {
		a, err = s.bucket.Attributes(ctx, keyOf(name))
		return err
	})
	return a, err
}

// find lists all that is below the root only if the pattern reaches into a folder there.
// That takes a request for each thousand objects, where a walk would take one for each folder.
func (s *store) find(ctx context.Context, p storage.Pattern) (files []storage.File, _ error) {
	prefix := keyOf(p.Root)
	objects, err := s.objects(ctx, prefix, "/")
	if slices.ContainsFunc(objects, func(o *blob.ListObject) bool { return o.IsDir && p.Enters(path.Base(o.Key)) }) {
		objects, err = s.objects(ctx, prefix, "")
	}
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		below := strings.TrimPrefix(o.Key, prefix)
		if below == "" || strings.HasSuffix(below, "/") || !p.Matches(below) {
			continue
		}
		file := storage.File{Name: strings.TrimPrefix(p.Root, "./") + below, Size: o.Size, Version: hex.EncodeToString(o.MD5)}
		if len(o.MD5) == 0 {
			if file, err = s.stat(ctx, file.Name); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *store) objects(ctx context.Context, prefix, delimiter string) (all []*blob.ListObject, _ error) {
	const pageSize = 1000
	for token := blob.FirstPageToken; len(token) > 0; {
		err := call(ctx, "list", prefix, func() error {
			page, next, err := s.bucket.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: prefix, Delimiter: delimiter})
			if err == nil {
				all, token = append(all, page...), next
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
