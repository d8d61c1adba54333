package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/fileset"
)

// A file is one of a source's files, opened.
type file struct {
	*fileset.Ranged
	*footer
	index int
}

func (s *source) openFile(ctx context.Context, index int) (_ *file, err error) {
	f := &file{index: index}
	if f.Ranged, err = s.set.Ranged(ctx, index); err != nil {
		return nil, err
	}
	if f.footer, err = readFooter(f, f.Size); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), f.Close())
	}
	for _, n := range f.columns {
		if s.int96Nanos {
			n.useInt96Nanos()
		}
	}
	return f, nil
}

func (n *node) useInt96Nanos() {
	for _, child := range n.children {
		child.useInt96Nanos()
	}
	if n.retype(); n.Type.Kind.IsTimestamp() && n.leaves[0].physical == format.Int96 {
		n.Type.Scale = entry.Nanos
	}
}

type readerAtFunc func(p []byte, offset int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
