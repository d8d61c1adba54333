package rowmill_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// preludePath declares the variables that the manual's fragments share.
const preludePath = "testdata/manual.go"

// TestManualCode type-checks every Go block, and each name such as flow.Skip in
// the prose. A block holds declarations, which its whole page can use, or the
// body of a function that returns an error. Either may start with imports.
func TestManualCode(t *testing.T) {
	c := newCodeChecker(t)
	for _, p := range readManual(t) {
		for _, problem := range c.problems(p) {
			t.Error(problem)
		}
	}

	t.Run("FindsMistakes", func(t *testing.T) {
		text := "`flow.Skip`, `flow.Skipp`\n~go\nn := f.Limit(1)\nf.Limit(\"1\")\n~\n~go\nfunc g() { f.Limitt(1) }\n~\n~go\nf.(\n~\n"
		var got []string
		for _, problem := range c.problems(parsePage("page.md", strings.ReplaceAll(text, "~", "```"))) {
			got = append(got, strings.Split(problem, ":")[1])
		}
		slices.Sort(got)
		if want := []string{"1", "11", "4", "7"}; !slices.Equal(got, want) {
			t.Errorf("got mistakes on lines %v, want %v", got, want)
		}
	})
}

type codeChecker struct {
	files    *token.FileSet
	importer types.Importer
	imports  map[string]string // each package's path, by its name
	prelude  *types.Scope
}

func newCodeChecker(t *testing.T) codeChecker {
	t.Helper()
	c := codeChecker{files: token.NewFileSet(), imports: map[string]string{}}
	prelude, err := parser.ParseFile(c.files, preludePath, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range prelude.Imports {
		name, imported := importOf(spec)
		c.imports[name] = imported
	}
	for _, n := range listPackages(t) {
		if !slices.Contains(programs, layer(n.path)) && !strings.Contains(n.path, "internal") {
			c.imports[path.Base(n.path)] = module + n.path
		}
	}
	exports, err := exportFiles(slices.Collect(maps.Values(c.imports))...)
	if err != nil {
		t.Fatal(err)
	}
	maps.DeleteFunc(c.imports, func(_, imported string) bool { return exports[imported] == "" }) // it holds only tests
	c.importer = importer.ForCompiler(c.files, "gc", func(imported string) (io.ReadCloser, error) {
		if exports[imported] == "" { // only a block imports it
			more, err := exportFiles(imported)
			if err != nil {
				return nil, err
			}
			maps.Copy(exports, more)
		}
		return os.Open(exports[imported])
	})
	shared := types.NewPackage("manual", "manual")
	if problems := c.check(shared, []*ast.File{prelude}); problems != nil {
		t.Fatal(strings.Join(problems, "\n"))
	}
	c.prelude = shared.Scope()
	return c
}

// exportFiles compiles packages, and returns the file that holds the types of each.
func exportFiles(paths ...string) (map[string]string, error) {
	cmd := exec.Command("go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	cmd.Stderr = os.Stderr
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		imported, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[imported] = file
	}
	return files, nil
}

func (c codeChecker) problems(p page) []string {
	problems := c.unknownNames(p)
	var files []*ast.File
	for _, block := range p.blocks {
		file, err := c.parse(p.path, block)
		if err != nil {
			problems = append(problems, err.Error())
			continue
		}
		files = append(files, file)
	}
	pkg := types.NewPackage("manual", "manual")
	own := declared(files)
	for _, name := range c.prelude.Names() {
		if !own[name] {
			pkg.Scope().Insert(c.prelude.Lookup(name))
		}
	}
	return append(problems, c.check(pkg, files)...)
}

var leadingImports = regexp.MustCompile(`^(?:import (?:\([^)]*\)|.*)\s+)*`)

func (c codeChecker) parse(name string, block passage) (*ast.File, error) {
	parse := func(text string) (*ast.File, error) { return parser.ParseFile(c.files, "", text, 0) }
	position := fmt.Sprintf("//line %s:%d\n", name, block.line)
	if strings.HasPrefix(block.text, "package ") {
		file, err := parse(position + block.text)
		if err == nil {
			file.Name.Name = "manual"
		}
		return file, err
	}
	if file, err := parse("package manual\n" + position + block.text); err == nil {
		return file, nil
	}
	imports := leadingImports.FindString(block.text)
	return parse("package manual\n" + position + imports + "func _() error { " + block.text[len(imports):] + "return nil }")
}

// check gives each file the imports that it lacks, and returns the type errors.
func (c codeChecker) check(pkg *types.Package, files []*ast.File) []string {
	own := declared(files)
	for _, file := range files {
		missing := maps.Clone(c.imports)
		for _, spec := range file.Imports {
			name, _ := importOf(spec)
			delete(missing, name)
		}
		decl := &ast.GenDecl{Tok: token.IMPORT}
		for name, imported := range missing {
			if !own[name] {
				literal := &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(imported)}
				decl.Specs = append(decl.Specs, &ast.ImportSpec{Name: ast.NewIdent(name), Path: literal})
			}
		}
		file.Decls = append(file.Decls, decl)
	}
	var problems []string
	config := types.Config{Importer: c.importer, Error: func(err error) {
		if !strings.Contains(err.Error(), " and not used") {
			problems = append(problems, err.Error())
		}
	}}
	_ = types.NewChecker(&config, c.files, pkg, nil).Files(files) // Error has heard of each
	return problems
}

// declared returns the names at the files' top level.
func declared(files []*ast.File) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.File, *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				if n.Recv == nil {
					names[n.Name.Name] = true
				}
			case *ast.TypeSpec:
				names[n.Name.Name] = true
			case *ast.ValueSpec:
				for _, name := range n.Names {
					names[name.Name] = true
				}
			}
			return false
		})
	}
	return names
}

func importOf(spec *ast.ImportSpec) (name, imported string) {
	imported = strings.Trim(spec.Path.Value, `"`)
	if spec.Name != nil {
		return spec.Name.Name, imported
	}
	return path.Base(imported), imported
}

var qualifiedName = regexp.MustCompile(`[^\w.]([a-z]+)\.([A-Z]\w*)`)

func (c codeChecker) unknownNames(p page) []string {
	var problems []string
	for _, line := range p.prose {
		code := strings.Join(codeSpan.FindAllString(line.text, -1), "")
		for _, match := range qualifiedName.FindAllStringSubmatch(code, -1) {
			imported, known := c.imports[match[1]]
			if !known {
				continue
			}
			if pkg, err := c.importer.Import(imported); err != nil || pkg.Scope().Lookup(match[2]) == nil {
				problems = append(problems, fmt.Sprintf("%s:%d: undefined: %s.%s", p.path, line.line, match[1], match[2]))
			}
		}
	}
	return problems
}
