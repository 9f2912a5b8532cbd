// Package service starts a Python web application, and lets the search play scenarios against it.
package service

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
)

// A Candidate is an application that the source shows. It mirrors reading/applications.py.
type Candidate struct {
	Framework, File string
	Name            plan.Name
	Factory, Tested bool
	Arguments       [][]plan.FactoryArgument
}

func (c Candidate) String() string { return c.Name.Module + ":" + c.Name.Path }

const addToFleet = "add to the repository's entry in the fleet file:\n"

// Flask and uvicorn read these themselves.
var choosingVariables = map[string]string{plan.Flask: "FLASK_APP", plan.ASGI: "UVICORN_APP"}

// Choose takes the candidate that a variable names, or else the tests, or else a file that starts the project.
// If that leaves several, why says so.
func Choose(candidates []Candidate, variables map[string]string, project fs.FS) (_ Candidate, why string) {
	var starters string
	for _, pattern := range strings.Fields(".flaskenv Procfile Dockerfile Containerfile *compose*.y*ml pyproject.toml Makefile *.sh") {
		files, _ := fs.Glob(project, pattern) // the patterns are valid
		for _, file := range files {
			content, _ := fs.ReadFile(project, file) // one that cannot be read names none
			starters += string(content) + "\n"
		}
	}
	for _, prefers := range []func(Candidate) bool{
		func(c Candidate) bool { return c.isNamedIn("FLASK_APP=" + variables[choosingVariables[c.Framework]]) },
		func(c Candidate) bool { return c.Tested },
		func(c Candidate) bool { return c.isNamedIn(starters) },
	} {
		if slices.ContainsFunc(candidates, prefers) {
			candidates = slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return !prefers(c) })
		}
	}
	if len(candidates) == 1 {
		return candidates[0], ""
	}
	var names []string
	for _, c := range candidates {
		names = append(names, c.String())
	}
	return Candidate{}, fmt.Sprintf("There are %d, and nothing says which to test: %s.\nTo choose one, %senv: {%s: %q}",
		len(names), strings.Join(names, ", "), addToFleet, choosingVariables[candidates[0].Framework], names[0])
}

func (c Candidate) isNamedIn(text string) bool {
	whole := `(^|[\s"'=/])` + regexp.QuoteMeta(c.String()) + `\b`
	byModule := `FLASK_APP[=:] *"?(` + regexp.QuoteMeta(c.Name.Module) + "|" + regexp.QuoteMeta(path.Base(c.File)) + `)("|\s|$)`
	named, _ := regexp.MatchString(whole+"|"+byModule, text)
	return named
}
