package main

import (
	"cmp"
	"flag"
	"fmt"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
	"golang.org/x/tools/go/packages"
)

var release = flag.Bool("release", false, "record today's Go API, commands and flags as released")

const modulePath = "github.com/fleetproof/fleetproof/"

func TestTheReleasedGoAPIStillHolds(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, modulePath+"...")
	must(t, err)
	var today []string
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal/") {
			continue
		}
		moved := movedTypes(p, loaded)
		for _, name := range p.Types.Scope().Names() {
			for _, line := range describeObject(p.Types.Scope().Lookup(name)) {
				line = qualifiedName.ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(moved[name], name) })
				today = append(today, strings.ReplaceAll(p.PkgPath+"."+name+line, modulePath, ""))
			}
		}
	}
	compareWithRelease(t, "api.txt", today)
}

var qualifiedName = regexp.MustCompile(`[\w./]+`)

// movedTypes gives the name by which programs know a type that a package has moved under internal/.
// Other internal packages may have aliases of it too.
func movedTypes(public *packages.Package, all []*packages.Package) map[string]string {
	aliasesOf := func(p *packages.Package) map[string]string {
		targets := map[string]string{}
		for _, name := range p.Types.Scope().Names() {
			if alias, ok := p.Types.Scope().Lookup(name).(*types.TypeName); ok && alias.IsAlias() && alias.Exported() {
				targets[p.PkgPath+"."+name] = types.Unalias(alias.Type()).String()
			}
		}
		return targets
	}
	moved := map[string]string{}
	for name, target := range aliasesOf(public) {
		if strings.Contains(target, "/internal/") {
			moved[target] = name
		}
	}
	for _, p := range all {
		for name, target := range aliasesOf(p) {
			moved[name] = moved[target]
		}
	}
	return moved
}

func TestTheReleasedCommandsAndFlagsStillHold(t *testing.T) {
	compareWithRelease(t, "commands.txt", describeCommands("fleetproof", commands()))
}

// compareWithRelease reads a stored list, so that it also works in a clone without history.
func compareWithRelease(t *testing.T, name string, today []string) {
	file := "testdata/released/" + name
	if slices.Sort(today); *release {
		must(t, os.WriteFile(file, []byte(strings.Join(today, "\n")+"\n"), 0o644))
	}
	released, err := os.ReadFile(file)
	must(t, err)
	for line := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(today, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}

// describeObject gives one line for each thing that a program can rely on.
func describeObject(object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", object.Type(), object.Val().ExactString())}
	case *types.Var:
		return []string{" var " + describeType(object.Type())}
	case *types.Func:
		return []string{" " + describeType(object.Type())}
	}
	var lines []string
	switch underlying := object.Type().Underlying().(type) {
	case *types.Struct:
		lines = append(lines, " struct")
		for field := range underlying.Fields() {
			if field.Exported() {
				lines = append(lines, "."+field.Name()+" field "+describeType(field.Type()))
			}
		}
	case *types.Interface: // one more method would break whoever implements it
		lines = append(lines, fmt.Sprintf(" interface of %d methods", underlying.NumMethods()))
	default:
		lines = append(lines, " type "+describeType(underlying))
	}
	if types.Comparable(object.Type()) {
		lines = append(lines, " comparable")
	}
	for kind, receiver := range map[string]types.Type{"method": object.Type(), "pointer method": types.NewPointer(object.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, "."+method.Obj().Name()+" "+kind+" "+describeType(method.Type()))
			}
		}
	}
	return lines
}

// describeType leaves out the names of a function's parameters, which no caller depends on.
func describeType(t types.Type) string {
	signature, isFunction := t.(*types.Signature)
	if !isFunction {
		return t.String()
	}
	list := func(tuple *types.Tuple) string {
		var each []string
		for v := range tuple.Variables() {
			each = append(each, describeType(v.Type()))
		}
		return strings.Join(each, ", ")
	}
	return "func(" + list(signature.Params()) + map[bool]string{true: "..."}[signature.Variadic()] + ") (" + list(signature.Results()) + ")"
}

// describeCommands gives one line for each thing that a script can rely on.
func describeCommands(parent string, commands []*cli.Command) (lines []string) {
	for _, command := range commands {
		name := parent + " " + command.Name
		lines = append(lines, strings.TrimSpace(name+" "+command.ArgsUsage))
		for _, f := range command.Flags {
			described := f.(cli.DocGenerationFlag)
			for _, spelling := range f.Names() {
				lines = append(lines, fmt.Sprintf("%s --%s %T default %q required %t", name, spelling, f, described.GetValue(), f.(cli.RequiredFlag).IsRequired()))
			}
			for _, variable := range described.GetEnvVars() {
				lines = append(lines, fmt.Sprintf("%s --%s from %s", name, f.Names()[0], variable))
			}
		}
		lines = append(lines, describeCommands(name, command.Subcommands)...)
	}
	return lines
}
