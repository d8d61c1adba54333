package extractor

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// split divides the files into about n spans of like size. With enough files it cuts between
// them; otherwise it frames them all, since only a scan from the start knows what is in quotes.
func (f *files) split(ctx context.Context, format framer, n int) ([][]byte, error) {
	if !f.resumable() {
		return nil, nil
	}
	starts, total := make([]int64, len(f.list)), int64(0)
	for i, file := range f.list {
		starts[i], total = total, total+file.Size
	}
	whole := span{To: mark{File: len(f.list)}, BlockSize: f.blockSize}
	cuts := []mark{{}}
	consider := func(m mark) {
		if len(cuts) < n && (starts[m.File]+m.Offset)*int64(n) >= total*int64(len(cuts)) {
			cuts = append(cuts, m)
		}
	}
	if len(f.list) >= n || slices.ContainsFunc(f.list, func(file storage.File) bool { return storage.Compressed(file.Name) }) {
		for file := 1; file < len(f.list); file++ {
			consider(mark{File: file})
		}
	} else {
		whole.BlockSize = int(min(int64(f.blockSize), total/int64(8*n)+1))
		if err := f.eachBlock(ctx, format, whole, consider); err != nil {
			return nil, err
		}
	}
	cuts = append(cuts, whole.To)
	parts := make([][]byte, len(cuts)-1)
	for i := range parts {
		parts[i] = spanFormat.Encode(span{cuts[i], cuts[i+1], whole.BlockSize})
	}
	return parts, nil
}

// eachBlock visits the start of every block but the first.
func (f *files) eachBlock(ctx context.Context, format framer, whole span, visit func(mark)) error {
	cutter := &fileCutter{files: f, format: format, span: whole}
	var arena rows.Arena
	for first := true; ctx.Err() == nil; first = false {
		arena.Reset()
		piece, err := cutter.Cut(ctx, Memory{&arena, &arena})
		if err == io.EOF { //nolint:errorlint // as Cutter has it
			return nil
		} else if err != nil {
			return errors.Join(err, cutter.Close())
		}
		if !first {
			visit(piece.(filePiece).at)
		}
	}
	return errors.Join(context.Cause(ctx), cutter.Close())
}
