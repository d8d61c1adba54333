package storage_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/storage"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func names(dir string) (list []string) {
	for _, e := range must(os.ReadDir(dir)) {
		list = append(list, e.Name())
	}
	return list
}

func publish(ctx context.Context, target, text string) {
	s := must(storage.Stage(ctx, storage.Local(), target, "run", false))
	out := must(s.Append(ctx, nil))
	must(io.WriteString(out, text))
	check(s.Publish(ctx, must(s.Seal(ctx, must(out.Finish())))))
	check(s.Close(ctx, false))
}

func TestPausedWriterSpoilsNothing(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	target := filepath.Join(dir, "out")
	paused := must(must(storage.Stage(ctx, storage.Local(), target, "run", true)).Append(ctx, nil))
	must(io.WriteString(paused, "saved,"))
	saved := must(paused.Checkpoint())
	must(io.WriteString(paused, "torn"))
	must(paused.Checkpoint()) // which it could not save

	s := must(storage.Stage(ctx, storage.Local(), target, "run", true))
	out := must(s.Append(ctx, saved))
	must(io.WriteString(out, "resumed"))
	sealed := must(s.Seal(ctx, must(out.Finish())))
	for range 2 {
		check(s.Publish(ctx, sealed))
	}
	must(io.WriteString(paused, "woken"))
	must(paused.Finish())
	check(s.Close(ctx, false))
	if got := string(must(os.ReadFile(target))); got != "saved,resumed" || len(names(dir)) != 1 {
		t.Errorf("%q, among %q", got, names(dir))
	}
	check(os.WriteFile(target, []byte("another"), 0o600))
	if err := s.Publish(ctx, sealed); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("publishing a file that is gone gave %v", err)
	}
}

func TestPublishKeepsModeAndLink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix modes and links")
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "private"), filepath.Join(dir, "link")
	check(os.WriteFile(file, nil, 0o600))
	check(os.Symlink(file, link))
	publish(t.Context(), link, "new")
	if info := must(os.Lstat(file)); info.Mode() != 0o600 || info.Size() != 3 {
		t.Errorf("mode %v, size %d", info.Mode(), info.Size())
	}
	if _, err := storage.Stage(t.Context(), storage.Local(), os.DevNull, "run", false); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("staging a device gave %v", err)
	}
}

func TestLaterRunClearsWhatAKilledOneLeft(t *testing.T) {
	dir := t.TempDir()
	dead := filepath.Join(dir, ".rowmill-tmp-dead")
	check(os.Mkdir(dead, 0o700))
	for _, name := range []string{"lock", "held", "data"} {
		check(os.WriteFile(filepath.Join(dead, name), nil, 0o600))
	}
	live := must(storage.Stage(t.Context(), storage.Local(), filepath.Join(dir, "other"), "live", false))
	publish(t.Context(), filepath.Join(dir, "out"), "")
	if got := names(dir); !slices.Equal(got, []string{".rowmill-tmp-live", "out"}) {
		t.Errorf("the folder holds %q", got)
	}
	check(live.Close(t.Context(), false))
}

func TestCompressionGoesByExtension(t *testing.T) {
	for name, magic := range map[string]string{"a.gz": "\x1f\x8b", "a.ZST": "\x28\xb5", "a.txt": "te"} {
		target := filepath.Join(t.TempDir(), name)
		publish(t.Context(), target, "text")
		stored := string(must(os.ReadFile(target)))
		r := must(storage.Decompress(name, io.NopCloser(strings.NewReader(stored))))
		if got := string(must(io.ReadAll(r))); got != "text" || !strings.HasPrefix(stored, magic) {
			t.Errorf("%s holds %q, and reads as %q", name, stored, got)
		}
		check(r.Close())
	}
}

func TestList(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.csv", "a.csv", "_SUCCESS", ".hidden.csv", "[x].txt"} {
		check(os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	for pattern, want := range map[string]string{"": "[x].txt a.csv b.csv", "*.csv": "a.csv b.csv", "[x].txt": "[x].txt", "_*": "_SUCCESS"} {
		var got []string
		for _, file := range must(storage.Local().List(t.Context(), filepath.Join(dir, pattern))) {
			got = append(got, filepath.Base(file.Name))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q lists %q", pattern, got)
		}
	}
	for _, pattern := range []string{"*.json", "missing"} {
		if _, err := storage.Local().List(t.Context(), filepath.Join(dir, pattern)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q gave %v", pattern, err)
		}
	}
}
