package pipeline

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

var (
	oneCommand = regexp.MustCompile(`(\$\{\{.*?\}\}|[<>]&|[^\n;&])+`)
	gitCommand = regexp.MustCompile(`\bgit\s+(fetch|checkout|switch|pull|merge|reset)\s`)
	checksOut  = regexp.MustCompile(`\bgh pr checkout\b|\bgit\s+(fetch|checkout|switch|pull)\s.*\bpull/`)
	harmless   = regexp.MustCompile(`^\s*((git|gh|echo|cd|fi|else|done)\b|$)`)
	// passesOn is an echo of name=value into the file of a job's variables or a step's outputs.
	passesOn = regexp.MustCompile(`echo\s+["']?([\w-]+)=(.*)>>\s*"?\$\{?GITHUB_(ENV|OUTPUT)\b`)
)

// A jobRun follows the steps of one job, into its composite actions.
type jobRun struct {
	*trace
	intro    string // how each gap begins; empty for a job with nothing to take
	checkout string // where a pull request's code was checked out, until it is run
}

func (j *jobRun) steps(list *yaml.Node, s scope) {
	for _, step := range items(list) {
		if !j.affords(step, s) {
			return
		}
		own := maps.Clone(s)
		own.bind("env", evaluate(field(step, "env"), "", s))
		j.pastedText(step, own)
		j.pullRequestCode(step, own)
		given := "steps." + field(step, "id").Value + ".outputs"
		for _, passed := range passesOn.FindAllStringSubmatch(field(step, "run").Value, -1) {
			if !strings.Contains(passed[2], "$(") { // a command may clean the value
				s.set(map[string]string{"ENV": "env", "OUTPUT": given}[passed[3]]+"."+passed[1], own.ofShell(passed[2]))
			}
		}
		if action := j.actionFile(field(step, "uses").Value); action != "" {
			s.bind(given, j.enter(action, func(root *yaml.Node) outputs { return j.action(root, step, own) }))
		}
	}
}

func (j *jobRun) action(root, step *yaml.Node, caller scope) outputs {
	if !j.affords(root, caller) {
		return nil
	}
	s := caller.call(field(root, "inputs"), field(step, "with"), "github", "env", "matrix")
	j.steps(field(field(root, "runs"), "steps"), s)
	return evaluate(field(root, "outputs"), "value", s)
}

func (j *jobRun) pastedText(step *yaml.Node, s scope) {
	script := field(step, "run").Value
	if with := field(step, "with"); script == "" && j.actionFile(field(step, "uses").Value) == "" {
		script = cmp.Or(field(with, "script").Value, field(with, "inlineScript").Value)
	}
	if pasted := s.of(script).texts; len(pasted) > 0 {
		j.report(place(j.file(), step), "pastes "+strings.Join(pasted, " and ")+" into a script.",
			"Pass it in env, and read it as a quoted variable of the script, with no expression.")
	}
}

func (j *jobRun) pullRequestCode(step *yaml.Node, s scope) {
	if j.code == nil {
		return
	}
	script := field(step, "run").Value
	if strings.HasPrefix(field(step, "uses").Value, "./") || script != "" {
		j.ran()
	}
	with := field(step, "with")
	if isCheckout(step) && (s.of(field(with, "ref").Value).code || s.of(field(with, "repository").Value).code) {
		j.checkout = place(j.file(), step)
	}
	commands := oneCommand.FindAllString(withoutComments(script), -1)
	fetches := func(command string) bool {
		return checksOut.MatchString(command) || gitCommand.MatchString(command) && s.ofShell(command).code
	}
	if i := slices.IndexFunc(commands, fetches); i >= 0 {
		j.checkout = place(j.file(), step)
		if slices.ContainsFunc(commands[i+1:], func(command string) bool { return !harmless.MatchString(command) }) {
			j.ran()
		}
	}
}

func (j *jobRun) ran() {
	if j.checkout != "" {
		j.report(j.checkout, "runs commands on a pull request's code.", "Run that code on pull_request, and leave to this workflow only steps that take its results as data.")
	}
	j.checkout = ""
}

func (j *jobRun) report(where, deed, fix string) {
	if j.intro != "" {
		j.note(runs.PipelineUntrusted, where, j.intro+" "+deed, fix)
	}
}
