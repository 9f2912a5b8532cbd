package routes

import (
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/runs"
)

var registersServer = regexp.MustCompile(`^Register(\w+)Server$`)

// grpcMethods lists those that the module implements, as protoc's code registers them.
func (w *walker) grpcMethods(m *source.Module, all []*function) (routes []runs.Route, unlisted []runs.Exclusion) {
	for _, f := range all {
		for node := range ast.Preorder(f.syntax.Body) {
			call, _ := node.(*ast.CallExpr)
			if call == nil || len(call.Args) != 2 {
				continue
			}
			register, _ := typeutil.Callee(f.pkg.Info, call).(*types.Func)
			if register == nil || !registersServer.MatchString(register.Name()) || register.Signature().Params().Len() != 2 ||
				!strings.Contains(register.Signature().Params().At(0).Type().String(), "google.golang.org/grpc.") {
				continue
			}
			at, service := f.pkg.Position(call.Lparen), registersServer.FindStringSubmatch(register.Name())[1]
			for method := range types.NewMethodSet(register.Signature().Params().At(1).Type()).Methods() {
				name := method.Obj().Name()
				implemented, _, _ := types.LookupFieldOrMethod(f.pkg.Info.TypeOf(call.Args[1]), true, nil, name)
				handler := w.own(implemented)
				if handler == nil || strings.Contains(source.Name(implemented.(*types.Func)), "Unimplemented") {
					continue
				}
				route := handlerOf(handler)
				route.Method, route.File, route.Line = runs.GRPCMethod, at.Filename, at.Line
				switch route.Path = fullMethod(m, register.Pkg(), service, name); {
				case implemented.(*types.Func).Signature().Results().Len() != 2:
					unlisted = append(unlisted, runs.Exclusion{Symbol: route.Handler, Reason: "a gRPC method that streams"})
				case route.Path == "":
					unlisted = append(unlisted, runs.Exclusion{Symbol: route.Handler, Reason: "its gRPC name is not known"})
				default:
					routes = append(routes, route)
				}
			}
		}
	}
	return routes, unlisted
}

// fullMethod is a constant in newer generated code. In older code it is only a text within a function.
func fullMethod(m *source.Module, generated *types.Package, service, method string) string {
	if c, is := generated.Scope().Lookup(service + "_" + method + "_FullMethodName").(*types.Const); is {
		return constant.StringVal(c.Val())
	}
	isName := regexp.MustCompile(`"(/([\w.]+\.)?` + service + "/" + method + `)"`)
	for _, p := range m.Packages {
		for i := 0; p.ImportPath == generated.Path() && i < len(p.Files); i++ {
			if found := isName.FindSubmatch(p.Files[i].Content); found != nil {
				return string(found[1])
			}
		}
	}
	return ""
}
