package testservice

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// The credentials that the server of [S3] takes.
const (
	S3AccessKey = "rowmill"
	S3SecretKey = "rowmill-test"
)

// S3 returns the endpoint of the S3 server that ROWMILL_S3_URL names. Without one it skips the
// test, or fails it under "make test" in CI. Tests share the server, so each needs its own keys.
func S3(t testing.TB) string {
	t.Helper()
	return seaweedFS.address(t)
}

var seaweedFS = service{
	name:       "SeaweedFS",
	variable:   "ROWMILL_S3_URL",
	env:        conda.Env{Name: "s3", Packages: []string{"seaweedfs=4.18"}, Files: []string{"bin/weed"}},
	prepare:    prepareSeaweedFS,
	probe:      probeSeaweedFS,
	stopSignal: syscall.SIGKILL, // its data is thrown away
}

const s3Identities = `{"identities": [{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + S3AccessKey + `", "secretKey": "` + S3SecretKey + `"}]}]}`

func prepareSeaweedFS(prefix, dir string) (_ launch, err error) {
	args := []string{
		filepath.Join(prefix, "bin", "weed"), "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=4096", "-volume.max=64", "-volume.minFreeSpace=0",
		"-s3", "-s3.config=identities.json", "-s3.iam=false", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
	}
	ports := map[string]string{}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{part + ".port", part + ".port.grpc"} {
			listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
			if listenErr != nil {
				return launch{}, listenErr
			}
			defer func() { err = errors.Join(err, listener.Close()) }() // only at the end, so that the ports differ
			ports[flag] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
			args = append(args, "-"+flag+"="+ports[flag])
		}
	}
	return launch{args: args, env: []string{"HOME=" + dir}}, errors.Join(
		os.WriteFile(filepath.Join(dir, "identities.json"), []byte(s3Identities), 0o600),
		os.WriteFile(filepath.Join(dir, "ports"), []byte(ports["master.port"]+" "+ports["s3.port"]), 0o600))
}

// probeSeaweedFS waits until the gateway answers and the master has somewhere to put an object.
func probeSeaweedFS(ctx context.Context, dir string) (string, error) {
	ports, err := os.ReadFile(filepath.Join(dir, "ports"))
	if err != nil {
		return "", err
	}
	master, gateway, _ := strings.Cut(string(ports), " ")
	endpoint := "http://127.0.0.1:" + gateway
	if err := answersOK(ctx, endpoint+"/status"); err != nil {
		return "", err
	}
	return endpoint, answersOK(ctx, "http://127.0.0.1:"+master+"/dir/assign")
}

func answersOK(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", url, reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}
