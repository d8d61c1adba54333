package loader

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/storage"
)

// FilesTo stages one file in [os.TempDir], and copies it to w when the run succeeds.
func FilesTo(w io.Writer) Files { return Files{stream: w, isStream: true} }

func (f Files) checkStream() error {
	switch {
	case f.isFolder() || f.mode != replaceAll:
		return errors.New("PartitionBy, MaxRows, MaxBytes, Append and FailIfExists need a path, and not an io.Writer")
	case f.stream == nil:
		return errors.New("the io.Writer is nil")
	}
	return nil
}

func stageStream(ctx context.Context, setup Setup) (*storage.Staging, error) {
	return storage.Stage(ctx, storage.Local(), filepath.Join(os.TempDir(), "rowmill-"+setup.Run), setup.Run, setup.Durable)
}

func (f Files) prepareStream(ctx context.Context, setup Setup, format FileFormat) (Target, error) {
	if err := f.checkStream(); err != nil {
		return nil, err
	}
	staging, err := stageStream(ctx, setup)
	if err != nil {
		return nil, err
	}
	return copiedTarget{&fileTarget{files: f, staging: staging, file: format.Start(staging, setup)}}, nil
}

// A copiedTarget publishes its file by copying it to a stream.
type copiedTarget struct{ *fileTarget }

func (t copiedTarget) Publish(ctx context.Context, sealed Position) error {
	file, err := sealedFile.Decode(sealed)
	if err != nil {
		return err
	}
	// By Write alone, whose error names a closed pipe.
	return t.staging.Copy(ctx, struct{ io.Writer }{t.files.stream}, storage.Content{{Name: file.Name, Size: file.Size}}, 0, file.Size)
}
