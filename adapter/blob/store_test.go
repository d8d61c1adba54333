package blob

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/blob/blobtest"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) {
	testkill.Serve(runVictim)
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func TestList(t *testing.T) {
	bucket := blobtest.Bucket(t, nil)
	for _, key := range []string{"top", "d/a.csv", "d/_SUCCESS", "d/sub/c.csv", "d/k=a%2Fb c+ż/e.csv", "d2/f.csv", "odd[1]/g.csv"} {
		must(0, bucket.WriteAll(t.Context(), key, []byte(key), nil))
	}
	for pattern, want := range map[string]string{
		".": "top", "d/a.csv": "d/a.csv", "d": "d/a.csv|d/k=a%2Fb c+ż/e.csv", "d2/": "d2/f.csv", "./d*/*.csv": "d/a.csv|d2/f.csv",
		"d/**/c.csv": "d/sub/c.csv", "odd[1]": "odd[1]/g.csv", "d/a": "", "absent/*": "",
	} {
		files, err := Store(bucket).List(t.Context(), pattern)
		var names []string
		for _, f := range files {
			if names = append(names, f.Name); must(Store(bucket).List(t.Context(), f.Name))[0] != f || f.Size != int64(len(f.Name)) {
				t.Errorf("%s lists %+v, which is otherwise by its own name", pattern, f)
			}
		}
		if got := strings.Join(names, "|"); got != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s gave %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestRangesInAnyOrder(t *testing.T) {
	bucket, want := blobtest.Bucket(t, nil), noise(1, 20<<20)
	must(0, bucket.WriteAll(t.Context(), "f", want, nil))
	s := Store(bucket).(*store)
	if listed, alone := must(s.List(t.Context(), "*"))[0], must(s.List(t.Context(), "f"))[0]; listed != alone || alone.Version == "" {
		t.Errorf("an object of many parts is %+v and %+v", listed, alone)
	}
	r := must(s.Read(t.Context(), "f", 5))
	var group sync.WaitGroup
	for seed := range uint64(3) {
		group.Go(func() {
			random, at := rand.New(rand.NewPCG(seed, 0)), 0
			for range 40 {
				if random.IntN(4) == 0 {
					at = random.IntN(len(want))
				}
				got := make([]byte, random.IntN(400_000))
				n, err := r.(io.ReaderAt).ReadAt(got, int64(at))
				if !bytes.Equal(got[:n], want[at:min(at+len(got), len(want))]) || (err != nil) != (n < len(got)) {
					t.Errorf("%d bytes at %d: got %d, %v", len(got), at, n, err)
				}
				at += n
			}
		})
	}
	got := must(io.ReadAll(r))
	if group.Wait(); !bytes.Equal(got, want[5:]) || r.Close() != nil || !s.readAhead.TryAcquire(maxReadAhead) {
		t.Error("the bytes differ, or the reader has kept its allowance")
	}
}

func TestLongScanHasRangesUnderWayAtOnce(t *testing.T) {
	var late atomic.Int64
	together := make(chan struct{})
	bucket := blobtest.Bucket(t, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if from, _, _ := strings.Cut(r.Header.Get("Range"), "-"); len(from) > len("bytes=9999999") { // each waits for two others
			if late.Add(1) == 3 {
				close(together)
			}
			<-together
		}
		return next.RoundTrip(r)
	})
	must(0, bucket.WriteAll(t.Context(), "f", make([]byte, 24<<20), nil))
	r := must(Store(bucket).Read(t.Context(), "f", 0))
	if n := must(io.Copy(io.Discard, r)); n != 24<<20 || r.Close() != nil {
		t.Errorf("read %d bytes", n)
	}
}

func TestReplacedObjectIsNeverMixedIn(t *testing.T) {
	bucket, first := blobtest.Bucket(t, nil), noise(1, 1<<20)
	must(0, bucket.WriteAll(t.Context(), "f", first, nil))
	r := must(Store(bucket).Read(t.Context(), "f", 0))
	must(r.Read(make([]byte, 10)))
	must(0, bucket.WriteAll(t.Context(), "f", noise(2, 1<<20), nil))
	if got, err := io.ReadAll(r); !errors.Is(err, extractor.ErrChanged) || !bytes.HasPrefix(first[10:], got) || r.Close() != nil {
		t.Errorf("read %d bytes, and %v", len(got), err)
	}
}

func TestFileTooLargeToCopyIsPublished(t *testing.T) {
	var copies atomic.Int64
	var broken atomic.Bool
	bucket := blobtest.Bucket(t, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			copies.Add(1)
		} else if broken.Load() && strings.HasSuffix(r.URL.Path, ".00000002") {
			return reply(http.StatusForbidden), nil
		}
		return next.RoundTrip(r)
	})
	s, ctx := Store(bucket).(*store), t.Context()
	s.maxPiece = 9 << 20
	for _, want := range [][]byte{{}, noise(1, 9<<20), noise(2, 20<<20)} {
		staging := must(storage.Stage(ctx, s, "f", "run", true))
		sealed := must(staging.Put(ctx, want))
		if broken.Store(true); len(want) > 9<<20 && (staging.Publish(ctx, sealed) == nil || must(s.stat(ctx, "f")).Size != 9<<20) {
			t.Error("a file was published without its last piece")
		}
		broken.Store(false)
		must(0, staging.Publish(ctx, sealed))
		must(0, staging.Close(ctx, false))
		if !bytes.Equal(must(bucket.ReadAll(ctx, "f")), want) || len(must(s.objects(ctx, "", ""))) != 1 {
			t.Errorf("%d bytes were changed, or their pieces left", len(want))
		}
	}
	if copies.Load() != 2 {
		t.Errorf("the server made %d copies", copies.Load())
	}
}

func TestPublishNewKnowsItsOwnObject(t *testing.T) {
	staging := must(storage.Stage(t.Context(), Store(blobtest.Bucket(t, nil)), "f", "run", true))
	ours, theirs := must(staging.Put(t.Context(), []byte("x"))), must(staging.Put(t.Context(), []byte("x")))
	must(0, staging.PublishNew(t.Context(), ours))
	must(0, staging.PublishNew(t.Context(), ours))
	if err := staging.PublishNew(t.Context(), theirs); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

func reply(status int) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody}
}

func TestWhichErrorsMayPass(t *testing.T) {
	var status, cuts atomic.Int64
	bucket := blobtest.Bucket(t, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if status.Load() != 0 {
			return reply(int(status.Load())), nil
		}
		answer, err := next.RoundTrip(r)
		if err == nil && r.Header.Get("Range") != "" && cuts.Add(-1) >= 0 {
			err = answer.Body.Close()
			answer.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		return answer, err
	})
	must(0, bucket.WriteAll(t.Context(), "f", []byte("whole"), nil))
	r := must(Store(bucket).Read(t.Context(), "f", 0))
	cuts.Store(attempts + 1)
	if _, err := io.ReadAll(r); !batch.IsTransient(err) {
		t.Errorf("replies that are cut off gave %v", err)
	}
	if got := string(must(io.ReadAll(r))); got != "whole" || r.Close() != nil {
		t.Errorf("the next try gave %q", got)
	}
	for code, transient := range map[int64]bool{503: true, 429: true, 403: false, 400: false} {
		status.Store(code)
		if _, err := Store(bucket).List(t.Context(), "f"); err == nil || batch.IsTransient(err) != transient || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("status %d gave %v", code, err)
		}
	}
}
