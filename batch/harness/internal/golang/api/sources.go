package api

import (
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

// An origin is where a value can come from. Of several, the highest counts.
type origin int

const (
	fromPublic origin = 1 + iota
	fromFile
	fromCommandLine
	fromRoute
)

var reachNames = [...]string{"", runs.ReachPublic, runs.ReachFile, runs.ReachCommandLine, runs.ReachRoute}

var (
	requestType = regexp.MustCompile(`^\*?(net/http\.Request|\S+/(gin|echo|fiber|ozzo-routing)(/v\d+)?\.(Context|Ctx))$`)
	commandType = regexp.MustCompile(`^\*?\S+/(cobra\.Command|cli(/v\d+)?\.(Context|Command))$`)
	commandLine = regexp.MustCompile(`^(os\.Args$|(\S+/p)?flag\.)`)
	fileReader  = regexp.MustCompile(`^(os\.(ReadFile|Open|Stdin)|io/(ioutil|fs)\.ReadFile)`)
)

// A flow follows values from outside through assignments, arguments and results. It ignores the order of statements
// and every check, so it can say that no input leads to a function, and never that one does.
type flow struct {
	variables map[types.Object]origin
	params    map[string][]origin // by a function's key, with its receiver first
	results   map[string]origin
	changed   bool
}

// reaches returns, by a function's key, the outermost place that one of its arguments can come from.
func (g *graph) reaches(m *source.Module) map[string]string {
	f := &flow{variables: map[types.Object]origin{}, params: map[string][]origin{}, results: map[string]origin{}, changed: true}
	var functions []*node
	serves := false
	for _, name := range slices.Sorted(maps.Keys(g.nodes)) {
		n := g.nodes[name]
		if function, is := n.object.(*types.Func); is {
			functions, f.params[name] = append(functions, n), make([]origin, 1+function.Signature().Params().Len())
			serves = serves || slices.ContainsFunc(n.uses, func(used types.Object) bool { return listens.MatchString(key(used)) })
		}
	}
	// Nobody imports a service, whatever it exports.
	isLibrary := !serves || !slices.ContainsFunc(m.Packages, func(p *source.Package) bool {
		return p.Types.Name() == "main" && !strings.Contains(p.Dir, "example")
	})
	for _, n := range functions {
		if isLibrary && n.object.Exported() && n.pkg.Types.Name() != "main" && !slices.Contains(strings.Split(n.pkg.ImportPath, "/"), "internal") {
			f.params[key(n.object)] = slices.Repeat([]origin{fromPublic}, len(f.params[key(n.object)]))
		}
	}
	for f.changed {
		f.changed = false
		for _, n := range functions {
			f.follow(n)
		}
	}
	reaches := map[string]string{}
	for name, params := range f.params {
		reaches[name] = reachNames[slices.Max(params)]
	}
	return reaches
}

var listens = regexp.MustCompile(`^(net\.Listen$|net/http\.(Server\.)?(ListenAnd)?Serve(TLS)?$|\S+\.(Engine\.Run|Echo\.Start|App\.Listen)$)`)

func (f *flow) raise(known *origin, to origin) {
	if to > *known {
		*known, f.changed = to, true
	}
}

func (f *flow) feed(variable types.Object, from origin) {
	if _, isVariable := variable.(*types.Var); isVariable && from > f.variables[variable] {
		f.variables[variable], f.changed = from, true
	}
}

func (f *flow) follow(n *node) {
	name, info, signature := key(n.object), n.pkg.Info, n.object.(*types.Func).Signature()
	if signature.Recv() != nil {
		f.feed(signature.Recv(), f.params[name][0])
	}
	for i := range signature.Params().Len() {
		f.feed(signature.Params().At(i), f.params[name][i+1])
	}
	assign := func(from origin, targets ...ast.Expr) {
		for _, target := range targets {
			f.feed(rootOf(info, target), from)
		}
	}
	for syntax := range ast.Preorder(n.syntax[0]) {
		switch syntax := syntax.(type) {
		case *ast.FuncType:
			f.declare(info, syntax)
		case *ast.AssignStmt:
			assign(f.of(info, syntax.Rhs...), syntax.Lhs...)
		case *ast.ValueSpec:
			for _, variable := range syntax.Names {
				assign(f.of(info, syntax.Values...), variable)
			}
		case *ast.RangeStmt:
			assign(f.of(info, syntax.X), syntax.Key, syntax.Value)
		case *ast.ReturnStmt: // only what the function reads itself, or every caller would get what any one gave it
			if from := f.of(info, syntax.Results...); from > slices.Max(f.params[name]) && from > f.results[name] {
				f.results[name], f.changed = from, true
			}
		case *ast.CallExpr:
			f.pass(info, syntax)
		}
	}
}

// declare marks the parameters of a handler or a command.
func (f *flow) declare(info *types.Info, function *ast.FuncType) {
	var from origin
	for _, field := range function.Params.List {
		switch name := types.TypeString(info.TypeOf(field.Type), nil); {
		case requestType.MatchString(name):
			from = fromRoute
		case commandType.MatchString(name):
			from = fromCommandLine
		case from == fromRoute:
			from = 0
		}
		for _, name := range field.Names {
			f.feed(info.Defs[name], from)
		}
	}
}

// pass hands arguments to a function of the module. Any other may fill one that it gets a pointer to, as a decoder does.
func (f *flow) pass(info *types.Info, call *ast.CallExpr) {
	params := f.params[callee(info, call)]
	for i, arg := range call.Args {
		if len(params) > 1 {
			f.raise(&params[min(i+1, len(params)-1)], f.of(info, arg))
		}
		if pointer, is := arg.(*ast.UnaryExpr); is {
			f.feed(rootOf(info, pointer.X), f.of(info, call))
		}
	}
}

func (f *flow) of(info *types.Info, expressions ...ast.Expr) (from origin) {
	for _, expression := range expressions {
		for syntax := range ast.Preorder(expression) {
			name, _ := syntax.(*ast.Ident)
			used := info.Uses[name]
			if from = max(from, f.variables[used]); !isPackageLevel(used) {
				continue
			}
			switch name := key(used); {
			case commandLine.MatchString(name):
				from = max(from, fromCommandLine)
			case fileReader.MatchString(name):
				from = max(from, fromFile)
			default:
				from = max(from, f.results[name])
			}
		}
	}
	return from
}

// rootOf returns the variable that an assignment to target changes, or nil.
func rootOf(info *types.Info, target ast.Expr) types.Object {
	if target != nil {
		for syntax := range ast.Preorder(target) {
			if name, is := syntax.(*ast.Ident); is {
				return info.ObjectOf(name)
			}
		}
	}
	return nil
}
