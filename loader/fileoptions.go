package loader

import (
	"slices"

	"github.com/rowmill/rowmill/storage"
)

// FileOptions gives the loader of a file format, L, the options that all formats have. L embeds it
// and nothing else, and keeps the format's own options in an F:
//
//	type Loader struct{ loader.FileOptions[Loader, Codec] }
type FileOptions[L ~struct{ FileOptions[L, F] }, F any] struct {
	Files  Files
	Format F
}

// Store sets where the path is. The default is [storage.Local].
func (o FileOptions[L, F]) Store(s storage.Store) L {
	o.Files.Store = s
	return L{o}
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (o FileOptions[L, F]) PartitionBy(columns ...string) L {
	o.Files.partitionBy = slices.Clone(columns)
	return L{o}
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (o FileOptions[L, F]) MaxRows(n int64) L {
	o.Files.maxRows = n
	return L{o}
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (o FileOptions[L, F]) MaxBytes(n int64) L {
	o.Files.maxBytes = n
	return L{o}
}

// Append adds the rows to those that are there. A CSV, JSON, text or fixed-width file grows.
// For any other format the path is a folder, which gains files.
func (o FileOptions[L, F]) Append() L {
	o.Files.mode = appendRows
	return L{o}
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (o FileOptions[L, F]) FailIfExists() L {
	o.Files.mode = failIfExists
	return L{o}
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (o FileOptions[L, F]) ReplaceKeys() L {
	o.Files.mode = replaceKeys
	return L{o}
}

// Traits implements [Loader].
func (o FileOptions[L, F]) Traits() Traits { return o.Files.Traits() }
