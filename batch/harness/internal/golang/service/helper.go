package service

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
)

// A declaration is one at the top of a file, with its comment.
type declaration struct {
	name   string
	method bool
	text   string
}

func declarationsOf(content []byte) (declarations []declaration, imports []string) {
	fset := token.NewFileSet()
	file, _ := parser.ParseFile(fset, "", content, parser.ParseComments) // the compiler reports what does not parse
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		imports = append(imports, imported)
	}
	for _, syntax := range file.Decls {
		var d declaration
		var doc *ast.CommentGroup
		switch syntax := syntax.(type) {
		case *ast.FuncDecl:
			d.name, d.method, doc = syntax.Name.Name, syntax.Recv != nil, syntax.Doc
		case *ast.GenDecl:
			for node := range ast.Preorder(syntax) {
				if name, is := node.(*ast.Ident); is && d.name == "" && syntax.Tok != token.IMPORT {
					d.name, doc = name.Name, syntax.Doc
				}
			}
		}
		start := syntax.Pos()
		if doc != nil {
			start = doc.Pos()
		}
		if d.name != "" {
			d.text = string(content[fset.Position(start).Offset:min(fset.Position(syntax.End()).Offset, len(content))])
			declarations = append(declarations, d)
		}
	}
	return declarations, imports
}

// The helper of generated tests, in the order in which a patch has it.
var helperSource = sync.OnceValues(func() (declarations []declaration, imports []string) {
	files := sealed.Files("", sealed.Service)
	for _, name := range []string{"start.go", "send.go", "database.go", "grpc.go"} {
		d, i := declarationsOf(files[path.Join(sealed.Folder, sealed.Service, name)])
		declarations, imports = append(declarations, d...), append(imports, i...)
	}
	return declarations, imports
})

// mainAlias is what external tests import the program as, and mainVariable how it lets them run it.
const mainAlias, mainVariable = "program", "RunMain"

const mainDeclaration = "// " + mainVariable + " lets the external tests start the program.\nvar " + mainVariable + " = main"

var identifier = regexp.MustCompile(`\w+`)

// A helper is the shared code under names that do not clash with the package's tests. Where an earlier patch has left
// the very same declarations, it uses those.
type helper struct {
	declarations []declaration
	present      map[string]bool // by text
	renamed      *strings.Replacer
	suffix       string
}

func (p *Program) helper() helper {
	var existing []declaration
	for _, file := range slices.Concat(p.Main.Tests, p.Main.Files) {
		found, _ := declarationsOf(file.Content)
		existing = append(existing, found...)
	}
	original, _ := helperSource()
	original = append(slices.Clone(original), declaration{name: mainVariable, text: mainDeclaration})
	for n := 1; ; n++ {
		h := helper{present: map[string]bool{}, suffix: strings.TrimPrefix(strconv.Itoa(n), "1")}
		renames := []string{"serviceMain()", mainAlias + "." + mainVariable + h.suffix + "()", "RUN_AS_SERVICE", "RUN_AS_SERVICE" + h.suffix}
		for _, d := range original {
			if !d.method && d.name != "init" {
				renames = append(renames, d.name, d.name+h.suffix)
			}
		}
		h.renamed = strings.NewReplacer(renames...)
		if h.fit(original, existing) {
			return h
		}
	}
}

func (h *helper) fit(original, existing []declaration) bool {
	for _, d := range original {
		d.name, d.text = h.renamed.Replace(d.name), h.renamed.Replace(d.text)
		h.declarations = append(h.declarations, d)
		h.present[d.text] = slices.Contains(existing, d)
		receiver, _, _ := strings.Cut(d.text[max(strings.Index(d.text, "func ("), 0):], ")")
		clashes := slices.ContainsFunc(existing, func(other declaration) bool {
			return other.name == d.name && other.method == d.method && (!d.method || strings.Contains(other.text, receiver+")"))
		})
		if clashes && !h.present[d.text] && d.name != "init" {
			return false
		}
	}
	return true
}

// usedBy returns the declarations that some code needs.
func (h helper) usedBy(code string) []declaration {
	used := map[string]bool{}
	for pending := []string{code + " init"}; len(pending) > 0; pending = pending[1:] {
		for _, word := range identifier.FindAllString(withoutWords.ReplaceAllString(pending[0], ""), -1) {
			for _, d := range h.declarations {
				if d.name == word && !used[word] {
					used[word], pending = true, append(pending, d.text)
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(h.declarations), func(d declaration) bool { return !used[d.name] })
}

// withoutWords leaves code alone, without its texts and comments.
var withoutWords = regexp.MustCompile("`[^`]*`|" + `"(\\.|[^"\\])*"|//.*`)

// split gives the code for the external tests, and that for the package itself.
func split(declarations []declaration) (external, internal string) {
	for _, d := range declarations {
		if strings.HasPrefix(d.name, mainVariable) {
			internal += d.text + "\n"
		} else {
			external += d.text + "\n\n"
		}
	}
	return external, internal
}

// external makes a file of the external tests, with the imports that its code needs. more are paths by the name that they go by.
func (p *Program) external(header, code string, more map[string]string) ([]byte, error) {
	_, known := helperSource()
	paths := map[string]string{mainAlias: p.Main.ImportPath, "testing": "testing", "errors": "errors"}
	for _, imported := range known {
		paths[path.Base(imported)] = imported
	}
	maps.Copy(paths, more)
	var standard, others []string
	bare := withoutWords.ReplaceAllString(code, "")
	for name, imported := range paths {
		line := strconv.Quote(imported)
		if name != path.Base(imported) {
			line = name + " " + line
		}
		first, _, _ := strings.Cut(imported, "/")
		switch used, _ := regexp.MatchString(`(^|[^\w.])`+name+`\.[A-Z]`, bare); {
		case !used && name != "_":
		case strings.Contains(first, ".") || strings.HasPrefix(imported+"/", p.Main.Module.Path+"/"):
			others = append(others, line)
		default:
			standard = append(standard, line)
		}
	}
	slices.Sort(standard)
	slices.Sort(others)
	return format.Source(fmt.Appendf(nil, "%s%spackage main_test\n\nimport (\n%s\n\n%s\n)\n\n%s",
		p.buildLine(), header, strings.Join(standard, "\n"), strings.Join(others, "\n"), code))
}

func (p *Program) internal(code string) []byte {
	return []byte(p.buildLine() + "package main\n\n" + code)
}

// buildLine keeps the tests to the builds that have main.
func (p *Program) buildLine() string {
	at := p.Main.Position(p.Main.Types.Scope().Lookup("main").Pos()).Filename
	return printer.BuildLine(p.Main.Files[slices.IndexFunc(p.Main.Files, func(f *source.File) bool { return f.Path == at })], p.Arch)
}

func isPrinted(file *source.File) bool { return printer.Printed(file.Path) }

// Borrowed returns the parts of the helper that the package's own tests have, for a build that is without those tests.
func (p *Program) Borrowed() (map[string][]byte, error) {
	h := p.helper()
	external, internal := split(slices.DeleteFunc(h.declarations, func(d declaration) bool { return !h.present[d.text] }))
	files := map[string][]byte{path.Join(p.Main.Dir, "zz_fleetproof_main_test.go"): p.internal(internal)}
	if external == "" {
		return files, nil
	}
	content, err := p.external("", external, nil)
	files[path.Join(p.Main.Dir, "zz_fleetproof_borrowed_test.go")] = content
	return files, err
}
