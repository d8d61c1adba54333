package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/storage"
)

// A file is one of a source's files, opened.
type file struct {
	storage.File
	*footer
	io.Closer
	index  int
	store  storage.Store
	direct io.ReaderAt // nil if the store's readers cannot seek
}

func (s *source) openFile(ctx context.Context, index int) (*file, error) {
	f := &file{File: s.files[index], index: index, store: s.store}
	if f.Stream {
		return nil, fmt.Errorf("%s: Parquet is read from its end, so it cannot come from a pipe or a device", f.Name)
	}
	r, err := s.store.Read(ctx, f.Name, 0)
	if err != nil {
		return nil, err
	}
	f.Closer = r
	f.direct, _ = r.(io.ReaderAt)
	if err := f.checkUnchanged(ctx); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	if f.footer, err = readFooter(f.reader(ctx), f.Size); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), r.Close())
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

func (f *file) checkUnchanged(ctx context.Context) error {
	now, err := f.store.List(ctx, f.Name)
	if err == nil && now[0] != f.File {
		return fmt.Errorf("%w: %s", extractor.ErrChanged, f.Name)
	}
	return err
}

func (f *file) reader(ctx context.Context) io.ReaderAt {
	if f.direct != nil {
		return f.direct
	}
	return readerAtFunc(func(p []byte, offset int64) (int, error) {
		r, err := f.store.Read(ctx, f.Name, offset)
		if err != nil {
			return 0, err
		}
		n, err := io.ReadFull(r, p)
		return n, errors.Join(err, r.Close())
	})
}

type readerAtFunc func(p []byte, offset int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
