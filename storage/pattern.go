package storage

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Pattern is the rule by which every [Store] picks the files of a folder or a glob.
//
// A folder stands for the files in it, and in the key=value folders below it. A glob has the
// syntax of [path.Match], and ** stands for any number of folders. Both pass over names that start
// with "." or "_", unless that part of the glob does too. A key=value folder may start with "_".
type Pattern struct {
	// Root is the folder in which to search.
	Root  string
	parts []string
}

const (
	anyFolders = "**"
	keyFolders = "/" // which no part of a glob can be
)

// Folder returns the pattern of a folder.
func Folder(name string) Pattern { return Pattern{name, []string{keyFolders, "*"}} }

// IsGlob reports whether a path has wildcards.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// Glob returns the pattern of a path with forward slashes, for which [IsGlob] holds.
func Glob(glob string) (Pattern, error) {
	if _, err := path.Match(glob, ""); err != nil {
		return Pattern{}, fmt.Errorf("%s: %w", glob, err)
	}
	root := glob[:strings.LastIndex(glob[:strings.IndexAny(glob, "*?[")], "/")+1]
	parts := strings.Split(path.Clean(glob[len(root):]), "/")
	if parts[len(parts)-1] == anyFolders {
		parts = append(parts, "*")
	}
	return Pattern{root, parts}, nil
}

// Matches reports whether the pattern stands for a file, named from Root with forward slashes.
func (p Pattern) Matches(file string) bool { return match(p.parts, strings.Split(file, "/"), false) }

// Enters reports whether a folder, named from Root with forward slashes, may lead to a file that matches.
func (p Pattern) Enters(folder string) bool { return match(p.parts, strings.Split(folder, "/"), true) }

func match(parts, names []string, isFolder bool) bool {
	if len(parts) == 0 || len(names) == 0 {
		return len(names) == 0 && (len(parts) > 0) == isFolder
	}
	part, name := parts[0], names[0]
	isKey := (isFolder || len(names) > 1) && strings.Contains(name, "=")
	hidden := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !isKey
	if part == anyFolders || part == keyFolders {
		return match(parts[1:], names, isFolder) || !hidden && (isKey || part == anyFolders) && match(parts, names[1:], isFolder)
	}
	if hidden && part[0] != name[0] || strings.HasPrefix(name, ".rowmill-") {
		return false
	}
	matches, _ := path.Match(part, name)
	return matches && match(parts[1:], names[1:], isFolder)
}

// Listing returns files as [Store.List] does: in order, or an error if there are none.
func Listing(pattern string, files []File) ([]File, error) {
	if len(files) == 0 {
		return nil, notFound(pattern)
	}
	slices.SortFunc(files, func(f, g File) int { return strings.Compare(f.Name, g.Name) })
	return files, nil
}
