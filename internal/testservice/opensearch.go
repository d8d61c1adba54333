package testservice

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rowmill/rowmill/internal/testservice/conda"
)

// Elastic returns the URL of the Elasticsearch or OpenSearch server that
// ROWMILL_ELASTIC_URL names. Without one it skips the test, or fails it under
// "make test" in CI. Tests share the server, so each needs its own index names.
func Elastic(t testing.TB) string {
	t.Helper()
	return openSearch.address(t)
}

var openSearch = service{
	name:       "OpenSearch",
	variable:   "ROWMILL_ELASTIC_URL",
	env:        conda.Env{Name: "os", Packages: []string{"opensearch=3.5"}, Files: []string{"libexec/opensearch/bin/opensearch"}},
	prepare:    prepareOpenSearch,
	probe:      probeOpenSearch,
	stopSignal: syscall.SIGKILL, // its data is thrown away
}

// prepareOpenSearch makes dir a private home, since the server writes into its own.
func prepareOpenSearch(prefix, dir string) (launch, error) {
	installed := filepath.Join(prefix, "libexec", "opensearch")
	err := os.CopyFS(filepath.Join(dir, "config"), os.DirFS(filepath.Join(installed, "config")))
	for _, name := range []string{"agent", "bin", "lib", "modules"} {
		err = errors.Join(err, os.Symlink(filepath.Join(installed, name), filepath.Join(dir, name)))
	}
	for _, name := range []string{"data", "logs", "plugins", "tmp"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	return launch{
		args: []string{
			filepath.Join(dir, "bin", "opensearch"),
			"-Ediscovery.type=single-node",
			"-Enetwork.host=127.0.0.1",
			"-Ehttp.port=0",
			"-Etransport.port=0",
			"-Enode.portsfile=true",
			"-Ecluster.routing.allocation.disk.threshold_enabled=false",
		},
		env: []string{
			"OPENSEARCH_HOME=" + dir,
			"OPENSEARCH_PATH_CONF=" + filepath.Join(dir, "config"),
			"OPENSEARCH_TMPDIR=" + filepath.Join(dir, "tmp"),
			"OPENSEARCH_JAVA_HOME=" + filepath.Join(prefix, "lib", "jvm"),
			"OPENSEARCH_JAVA_OPTS=-Xms1g -Xmx1g",
		},
	}, err
}

func probeOpenSearch(ctx context.Context, dir string) (string, error) {
	ports, err := os.ReadFile(filepath.Join(dir, "logs", "http.ports"))
	if err != nil {
		return "", err
	}
	host, _, complete := strings.Cut(string(ports), "\n")
	if !complete {
		return "", errors.New("no port chosen yet")
	}
	url := "http://" + host
	return url, answersOK(ctx, url+"/_cluster/health?wait_for_status=yellow&timeout=2s")
}

// StartElastic returns the server that ROWMILL_ELASTIC_URL names, or starts OpenSearch on loopback,
// installing it first if need be. stop ends a server that it started, and removes its data.
func StartElastic(ctx context.Context, log io.Writer) (url string, stop func() error, err error) {
	if url := os.Getenv(openSearch.variable); url != "" {
		return url, func() error { return nil }, nil
	}
	own, err := openSearch.own(ctx, log)
	if err != nil {
		return "", nil, err
	}
	return own.Address, own.Stop, nil
}

// ElasticIndex returns the server's URL, as [Elastic] does, and an index name of the test's own.
// When the test ends, it deletes the indices that start with that name.
func ElasticIndex(t testing.TB) (url, name string) {
	t.Helper()
	url, name = Elastic(t), "rowmill-test-"+strings.ToLower(rand.Text())
	t.Cleanup(func() {
		var left map[string]any // Elasticsearch deletes no pattern
		err := askJSON(http.MethodGet, url+"/"+name+"*/_alias", &left)
		for index := range left {
			err = errors.Join(err, askJSON(http.MethodDelete, url+"/"+index, new(any)))
		}
		if err != nil {
			t.Errorf("delete the test's indices: %v", err)
		}
	})
	return url, name
}

func askJSON(method, url string, into any) error {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if err = json.NewDecoder(reply.Body).Decode(into); reply.StatusCode != http.StatusOK {
		err = errors.New(reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}
