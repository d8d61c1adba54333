package rowmill_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rowmill/rowmill/"

// layers says what the packages in each top-level folder may import, besides
// each other and internal. What those may import is allowed as well.
var layers = map[string][]string{
	"entry":       nil,
	"rows":        {"entry"},
	"expr":        {"rows"},
	"batch":       nil,
	"storage":     nil,
	"extractor":   {"rows", "expr", "batch", "storage"},
	"transformer": {"rows", "expr", "storage"},
	"loader":      {"rows", "batch", "storage"},
	"flow":        {"extractor", "transformer", "loader"},
	"adapter":     {"flow"},
	"cmd":         {"adapter"},
	"examples":    {"adapter"},
	"bench":       {"adapter"},
	// Its callers bound what internal imports, since the rules cover indirect imports.
	"internal": {"flow"},
}

// clients gives the one adapter that may link each client library.
var clients = map[string]string{
	"github.com/elastic":    "adapter/elastic",
	"github.com/jackc":      "adapter/postgres",
	"github.com/parquet-go": "adapter/parquet",
	"github.com/xuri":       "adapter/excel",
	"github.com/hamba":      "adapter/avro",
	"go.temporal.io":        "adapter/temporal",
	"github.com/vbauerster": "adapter/progress",
	"gocloud.dev":           "adapter/blob",
	"gonum.org/v1/plot":     "adapter/chart",
	"modernc.org/sqlite":    "adapter/sqlite",
}

// programs are the folders that put adapters together.
var programs = []string{"bench", "cmd", "examples"}

// A node is a package of this module. Its own packages are named from the module's root.
type node struct {
	path          string
	imports, deps []string // direct, and direct or indirect
}

func TestImportGraph(t *testing.T) {
	for _, problem := range violations(listPackages(t)) {
		t.Error(problem)
	}
}

func TestImportRules(t *testing.T) {
	imports := func(path string, deps ...string) node { return node{path, deps, deps} }
	for _, c := range []struct {
		graph []node
		want  string // empty when the graph is allowed
	}{
		{[]node{imports("flow", "entry", "internal/csv")}, ""},
		{[]node{imports("adapter/elastic", "github.com/elastic/go-elasticsearch/v8/esapi")}, ""},
		{[]node{imports("examples/sync", "adapter/sqlite", "modernc.org/sqlite")}, ""},
		{[]node{imports("loader", "extractor")}, "loader must not depend on extractor"},
		{[]node{{"batch", []string{"internal/csv"}, []string{"internal/csv", "rows"}}}, "batch must not depend on rows"},
		{[]node{imports("flow", "modernc.org/sqlite")}, "flow must not link modernc.org/sqlite, which belongs to adapter/sqlite"},
		{[]node{imports("cmd/rowmill", "internal/csv")}, "cmd/rowmill must use public packages, not internal/csv"},
		{[]node{imports("flow/flowtest", "internal/plan"), imports("internal/plan", "flow")}, "internal/plan must not depend on flow, since flow/flowtest imports it"},
		{[]node{imports("flow", "go.opentelemetry.io/otel")}, "flow must not link OpenTelemetry"},
		{[]node{imports("util")}, "util is in no layer"},
	} {
		if got := strings.Join(violations(c.graph), "\n"); got != c.want {
			t.Errorf("%v:\n got %q\nwant %q", c.graph, got, c.want)
		}
	}
}

func violations(graph []node) []string {
	var problems []string
	for _, n := range graph {
		if _, known := layers[layer(n.path)]; !known {
			problems = append(problems, n.path+" is in no layer")
			continue
		}
		for _, dep := range n.deps {
			if problem := checkDependency(n.path, dep); problem != "" {
				problems = append(problems, problem)
			}
		}
		for _, imported := range n.imports {
			if layer(imported) == "internal" {
				problems = append(problems, checkInternal(graph, n.path, imported)...)
			}
		}
	}
	return problems
}

func checkDependency(path, dep string) string {
	if _, ours := layers[layer(dep)]; ours && !mayImport(layer(path), layer(dep)) {
		return path + " must not depend on " + dep
	}
	// Some clients bring OpenTelemetry with them, so it has no one adapter.
	if within(dep, "go.opentelemetry.io") && (!mayImport(layer(path), "adapter") || within(path, "adapter/progress")) {
		return path + " must not link OpenTelemetry"
	}
	for client, adapter := range clients {
		if within(dep, client) && !within(path, adapter) && !slices.Contains(programs, layer(path)) {
			return path + " must not link " + client + ", which belongs to " + adapter
		}
	}
	return ""
}

// checkInternal checks one import of an internal package.
func checkInternal(graph []node, caller, internal string) []string {
	if layer(caller) == "cmd" {
		return []string{caller + " must use public packages, not " + internal}
	}
	i := slices.IndexFunc(graph, func(n node) bool { return n.path == internal })
	if i < 0 || layer(caller) == "internal" {
		return nil
	}
	var problems []string
	for _, dep := range graph[i].deps {
		if layer(dep) == layer(caller) {
			problems = append(problems, internal+" must not depend on "+dep+", since "+caller+" imports it")
		}
	}
	return problems
}

func mayImport(from, to string) bool {
	return from == to || to == "internal" ||
		slices.ContainsFunc(layers[from], func(next string) bool { return mayImport(next, to) })
}

func layer(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// listPackages returns the module's packages, without the imports of their tests.
func listPackages(t *testing.T) []node {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, "./...")
	cmd.Stderr = os.Stderr
	listing, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	var graph []node
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(line, ";")
		path, ok := strings.CutPrefix(fields[0], module)
		if !ok {
			continue // the root, which holds only tests and documentation
		}
		graph = append(graph, node{path, ownNames(fields[1]), ownNames(fields[2])})
		// Reading the folder tells go test's cache that the result depends on it.
		if _, err := os.ReadDir(path); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.ReadDir("."); err != nil || len(graph) == 0 {
		t.Fatalf("found %d packages: %v", len(graph), err)
	}
	return graph
}

// ownNames shortens the paths of this module's packages, and leaves out the
// standard library, which has an internal folder of its own.
func ownNames(paths string) []string {
	var names []string
	for path := range strings.FieldsSeq(paths) {
		if strings.Contains(layer(path), ".") {
			names = append(names, strings.TrimPrefix(path, module))
		}
	}
	return names
}
