package service

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/source"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

var (
	flagMaker    = regexp.MustCompile(`^(String|Bool|U?[iI]nt(?:32|64)?|Float64|Duration)(Var)?(P)?$`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
	// A text like these is a variable's name wherever it stands, as in a table of options.
	wellKnown = regexp.MustCompile(`^([A-Z]+_)*(DATABASE_URL|DSN|LISTEN_ADDR|PORT)$`)
	flagKinds = map[string]scenario.Kind{
		"String": scenario.String, "Bool": scenario.Boolean, "Float64": scenario.Decimal, "Duration": scenario.Duration,
	}
)

// settings returns the flags and the variables that the program reads.
func (r *reader) settings() []scenario.Setting {
	var direct, bound []scenario.Setting // a library may put a prefix before the name of a bound one
	prefix := ""
	r.each(func(pkg *source.Package, node ast.Node) {
		switch node := node.(type) {
		case *ast.BasicLit:
			text := r.text(pkg, node)
			if wellKnown.MatchString(text) || r.Offer.Variables[text]+r.Offer.Samples[text] != "" {
				direct = append(direct, scenario.Setting{Name: text})
			}
		case *ast.StructType:
			bound = append(bound, taggedVariables(pkg.Info.TypeOf(node))...)
		case *ast.CallExpr:
			callee := typeutil.Callee(pkg.Info, node)
			if callee == nil || callee.Pkg() == nil || len(node.Args) == 0 {
				return
			}
			name, from, first := callee.Name(), callee.Pkg().Name(), r.text(pkg, node.Args[0])
			switch {
			case from == "flag" || from == "pflag":
				direct = append(direct, r.flagOf(pkg, node, name, from)...)
			case first == "":
			case name == "SetEnvPrefix", from == "envconfig" && strings.HasSuffix(name, "Process"), from == "env" && name == "New":
				prefix = strings.ToUpper(strings.TrimSuffix(first, "_")) + "_"
			case from == "viper" && (strings.HasPrefix(name, "Get") || name == "SetDefault" || name == "BindEnv"):
				bound = append(bound, r.variableOf(pkg, node, strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(first))))
			case variableName.MatchString(first) && strings.Contains(strings.ToLower(from+name), "env") && !strings.HasSuffix(name, "etenv") ||
				name == "Getenv":
				direct = append(direct, r.variableOf(pkg, node, first))
			}
		}
	})
	for _, s := range bound {
		// A flag that viper binds needs no variable.
		if !slices.ContainsFunc(direct, func(f scenario.Setting) bool {
			return f.Name == "--"+strings.ReplaceAll(strings.ToLower(s.Name), "_", "-")
		}) && variableName.MatchString(s.Name) {
			s.Name = prefix + s.Name
			direct = append(direct, s)
		}
	}
	return mergeSettings(direct)
}

// mergeSettings leaves one of each name, flags first.
func mergeSettings(all []scenario.Setting) (merged []scenario.Setting) {
	slices.SortStableFunc(all, func(a, b scenario.Setting) int { return cmp.Compare(min(a.Name[0], 'A'), min(b.Name[0], 'A')) })
	for _, s := range all {
		if i := slices.IndexFunc(merged, func(m scenario.Setting) bool { return m.Name == s.Name }); i >= 0 {
			merged[i].Default, merged[i].Kind = cmp.Or(merged[i].Default, s.Default), cmp.Or(merged[i].Kind, s.Kind)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (r *reader) flagOf(pkg *source.Package, call *ast.CallExpr, maker, from string) []scenario.Setting {
	parts, args := flagMaker.FindStringSubmatch(maker), call.Args
	if parts != nil && parts[2] != "" {
		args = args[1:]
	}
	if parts == nil || len(args) < 3 || r.text(pkg, args[0]) == "" {
		return nil
	}
	kind, named := flagKinds[parts[1]]
	if !named {
		kind = scenario.Integer
	}
	return []scenario.Setting{{
		Name: map[string]string{"flag": "-", "pflag": "--"}[from] + r.text(pkg, args[0]), Kind: kind,
		Default: r.written(pkg, args[len(args)-2]), Usage: r.text(pkg, args[len(args)-1]),
	}}
}

func (r *reader) written(pkg *source.Package, e ast.Expr) string {
	if known := r.constant(pkg, e); known != nil && known.Kind() != constant.String {
		return known.String()
	}
	return r.text(pkg, e)
}

func (r *reader) variableOf(pkg *source.Package, call *ast.CallExpr, name string) scenario.Setting {
	s := scenario.Setting{Name: name}
	if len(call.Args) > 1 {
		s.Default = r.written(pkg, call.Args[1])
	}
	return s
}

func taggedVariables(t types.Type) (variables []scenario.Setting) {
	s, _ := t.(*types.Struct)
	for i := 0; s != nil && i < s.NumFields(); i++ {
		name := cmp.Or(strings.ToUpper(tagName(s.Tag(i), "env", "envconfig")), tagName(s.Tag(i), "mapstructure"))
		if kind, holds := kindOf(s.Field(i).Type()); holds && variableName.MatchString(name) {
			variables = append(variables,
				scenario.Setting{Name: name, Kind: kind, Default: tagName(s.Tag(i), "envDefault", "default", "env-default")})
		}
	}
	return variables
}

var servingCommand = regexp.MustCompile(`^(serve|server|start|run|api|web|http)( |$)`)

// commands are the subcommands that may serve, as cobra and its like declare them.
func (r *reader) commands() (commands []string) {
	r.each(func(pkg *source.Package, node ast.Node) {
		pair, _ := node.(*ast.KeyValueExpr)
		if pair == nil {
			return
		}
		key, _ := pair.Key.(*ast.Ident)
		found := servingCommand.FindStringSubmatch(r.text(pkg, pair.Value))
		if key != nil && (key.Name == "Use" || key.Name == "Name") && found != nil && !slices.Contains(commands, found[1]) {
			commands = append(commands, found[1])
		}
	})
	return commands
}
