package testservice

import (
	"context"
	"errors"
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
