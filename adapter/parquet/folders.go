package parquet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const (
	wildcards = "*?["
	maxKeys   = 16 // levels of key=value folders that are searched
	nullKey   = "__HIVE_DEFAULT_PARTITION__"
)

// listFiles adds to a folder's files those in the key=value folders below it.
func listFiles(ctx context.Context, store storage.Store, pattern string) ([]storage.File, error) {
	files, listErr := store.List(ctx, pattern)
	if listErr != nil && !errors.Is(listErr, fs.ErrNotExist) || pattern == "" || strings.ContainsAny(pattern, wildcards) ||
		listErr == nil && files[0].Name == pattern {
		return files, listErr
	}
	for depth := 1; depth <= maxKeys; depth++ {
		deeper, err := store.List(ctx, strings.TrimSuffix(pattern, "/")+strings.Repeat("/*=*", depth)+"/*")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		files = append(files, deeper...)
	}
	if len(files) == 0 {
		return nil, listErr
	}
	slices.SortFunc(files, func(f, g storage.File) int { return strings.Compare(f.Name, g.Name) })
	return files, nil
}

func segments(name string) []string {
	if name = path.Clean(filepath.ToSlash(name)); name == "." {
		return nil
	}
	return strings.Split(name, "/")
}

// folderKeys returns a row for each file, of the key=value folders that the pattern does not spell out.
func folderKeys(pattern string, files []storage.File) (rows.Rows, error) {
	fixed := segments(pattern)
	if i := slices.IndexFunc(fixed, func(s string) bool { return strings.ContainsAny(s, wildcards) }); i >= 0 {
		fixed = fixed[:i]
	}
	var names []string
	values := map[string][]entry.Value{}
	for i, f := range files {
		folders := segments(f.Name)
		if folders = folders[:len(folders)-1]; f.Name == pattern || len(folders) < len(fixed) {
			continue
		}
		for _, folder := range folders[len(fixed):] {
			key, text, ok := strings.Cut(folder, "=")
			if !ok {
				continue
			}
			e := entry.String(unescape(key), unescape(text))
			if values[e.Name] == nil {
				names, values[e.Name] = append(names, e.Name), make([]entry.Value, len(files))
			}
			if err := e.Err(); err != nil {
				return rows.Rows{}, fmt.Errorf("%s: the folder %q: %w", f.Name, folder, err)
			} else if text != nullKey {
				values[e.Name][i] = e.Value
			}
		}
	}
	columns := make([]rows.Column, len(names))
	for k, name := range names {
		columns[k] = rows.ColumnOf(nil, typed(values[name]))
	}
	return rows.New(nil, len(files), names, columns), nil
}

// unescape leaves text alone if it cannot have been escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// typed reads texts as integers or as dates, if all of them are spelt exactly as those are.
func typed(texts []entry.Value) []entry.Value {
	values := make([]entry.Value, len(texts))
	kind := entry.KindNull
	for i, text := range texts {
		if text.IsNull() {
			continue
		}
		if n, err := strconv.ParseInt(text.Text(), 10, 64); err == nil && strconv.FormatInt(n, 10) == text.Text() {
			values[i] = entry.Int("", n).Value
		} else if day, err := time.Parse(time.DateOnly, text.Text()); err == nil {
			values[i] = entry.Date("", day).Value
		}
		if values[i].IsNull() || kind != entry.KindNull && kind != values[i].Kind() {
			return texts
		}
		kind = values[i].Kind()
	}
	return values
}
