package api

import "github.com/fleetproof/fleetproof/batch/harness/internal/golang/callplan"

type expr = callplan.Expr

var subject = expr{Subject: true}

func written(format string, args ...expr) expr {
	return expr{Source: &callplan.Source{Format: format, Args: args}}
}

// imported is written with the name of a standard package as its first operand.
func imported(importPath, format string, args ...expr) expr {
	return expr{Source: &callplan.Source{Format: format, Imports: []string{importPath}, Args: args}}
}

// declaring makes some source into statements that declare their last operand.
func declaring(name string, statements expr) expr {
	statements.Source.Variable = name
	return statements
}

// local declares a variable, where an expression would be long or must be read again.
func local(name string, made expr) expr { return declaring(name, written("%[2]s := %[1]s", made)) }

func makeAll(inputs []input) (args []expr) {
	for _, in := range inputs {
		args = append(args, in.make)
	}
	return args
}
