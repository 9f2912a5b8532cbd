package harness_test

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/toy/lang"
	"github.com/fleetproof/fleetproof/runs"
)

// checkByEditing compares what the generated tests in a patched checkout do to a mutant with its record.
func checkByEditing(t *testing.T, dir string, own *runs.Package, mutant runs.Mutant) {
	t.Helper()
	var tests []string
	for _, test := range own.Results.Tests {
		if path.Dir(test.File) == path.Dir(mutant.File) {
			tests = append(tests, test.Name)
		}
	}
	if status, out := statusByEditing(t, dir, mutant, tests...); status != mutant.Status {
		t.Errorf("%s:%d %q is recorded as %s, and editing gives:\n%.600s",
			mutant.File, mutant.Line, mutant.After, mutant.Status, out)
	}
}

// statusByEditing makes a mutant's edit in a checkout, and runs some tests as the team would.
func statusByEditing(t *testing.T, dir string, mutant runs.Mutant, tests ...string) (status, output string) {
	t.Helper()
	file := filepath.Join(dir, mutant.File)
	original, err := os.ReadFile(file)
	must(t, err)
	lines := strings.SplitAfter(string(original), "\n")
	before, rest := strings.Join(lines[:mutant.Line-1], ""), strings.Join(lines[mutant.Line-1:], "")
	edited := before + strings.Replace(rest, mutant.Before, mutant.After, 1)
	must(t, os.WriteFile(file, []byte(edited), 0o600))
	defer func() { must(t, os.WriteFile(file, original, 0o600)) }()
	switch path.Ext(file) {
	case ".toy":
		return toyStatus(t, dir, lang.Parse(edited), tests)
	case ".py":
		output, err = pytestIn(t, dir, append([]string{"-x"}, tests...)...)
	default:
		var names []string
		for _, test := range tests {
			names = append(names, test[strings.LastIndex(test, ".")+1:])
		}
		selected := "-run=^(" + strings.Join(names, "|") + ")$"
		output, err = goIn(t, filepath.Dir(file), "test", "-vet=off", "-timeout=5s", "-failfast", selected, ".")
	}
	switch {
	case strings.Contains(output, "test timed out"):
		return runs.TimedOut, output
	case err == nil:
		return runs.Survived, output
	case strings.Contains(output, "FAIL") && !strings.Contains(output, "build failed"):
		return runs.Killed, output
	}
	return runs.Invalid, output
}

func toyStatus(t *testing.T, dir string, program lang.Program, tests []string) (status, output string) {
	files, err := filepath.Glob(dir + "/*.check")
	for _, file := range files {
		content, readErr := os.ReadFile(file)
		must(t, err, readErr)
		for _, check := range lang.Checks(string(content)) {
			if failure := check.Run(program).Failure; failure != "" && slices.Contains(tests, check.Name) {
				return runs.Killed, failure
			}
		}
	}
	return runs.Survived, ""
}
