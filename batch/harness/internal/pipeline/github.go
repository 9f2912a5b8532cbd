package pipeline

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
)

// On these events a stranger starts a workflow that has the repository's secrets and token.
var privilegedEvents = []string{"pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"}

var (
	strangersRef  = regexp.MustCompile(`pull_request\.(head\.|merge_commit_sha)|github\.head_ref|workflow_run\.head_|refs/pull/`)
	fetchesPull   = regexp.MustCompile(`gh pr checkout|git (fetch|checkout|switch).*(pull/|head_ref|\.head\.)`)
	strangersText = regexp.MustCompile(`\$\{\{\s*(github\.head_ref|github\.event\.[\w.]*\.(title|body|message|head_branch|head\.ref|head\.label))\s*\}\}`)
	usesSecrets   = regexp.MustCompile(`\$\{\{.*\bsecrets\b`)
	grantsWrite   = regexp.MustCompile(`^write`)
)

func (r *reader) workflow(file string, root *yaml.Node) {
	event := privilegedEvent(field(root, "on"))
	var mutable []*yaml.Node
	for name, job := range entries(field(root, "jobs")) {
		steps := items(field(job, "steps"))
		for _, user := range append(steps, job) {
			if uses := field(user, "uses"); uses.Value != "" && !strings.HasPrefix(uses.Value, "./") && !pinned.MatchString(uses.Value) {
				mutable = append(mutable, uses)
			}
		}
		if held := privileges(root, job); event != "" && held != "" {
			r.untrustedSteps(file, steps, fmt.Sprintf("On %s, the job %s has %s and", event, name.Value, held))
		}
	}
	r.noteMutable(file, mutable, "Replace each tag or branch by its full commit SHA, and keep the tag in a comment.")
}

func privilegedEvent(on *yaml.Node) string {
	events := items(on)
	for key := range entries(on) {
		events = append(events, key)
	}
	if i := slices.IndexFunc(events, func(event *yaml.Node) bool { return slices.Contains(privilegedEvents, event.Value) }); i >= 0 {
		return events[i].Value
	}
	return ""
}

func privileges(root, job *yaml.Node) string {
	permissions := field(job, "permissions")
	if permissions.Kind == 0 {
		permissions = field(root, "permissions")
	}
	switch {
	case mentions(job, usesSecrets) || mentions(field(root, "env"), usesSecrets):
		return "secrets"
	case mentions(permissions, grantsWrite):
		return "write permission"
	case permissions.Kind == 0:
		return "the default token, which may write,"
	}
	return ""
}

func (r *reader) untrustedSteps(file string, steps []*yaml.Node, job string) {
	var checkout *yaml.Node
	for _, step := range steps {
		script, uses := field(step, "run"), field(step, "uses").Value
		if pasted := strangersText.FindStringSubmatch(cmp.Or(script.Value, field(field(step, "with"), "script").Value)); pasted != nil {
			r.note(runs.PipelineUntrusted, file, step, job+" pastes "+pasted[1]+" into a script.", "Pass it in env, and read the variable in quotes.")
		}
		if checkout != nil && (script.Value != "" || strings.HasPrefix(uses, "./")) {
			r.note(runs.PipelineUntrusted, file, checkout, job+" runs commands on a pull request's code.",
				"Run that code on pull_request, and leave to this workflow only steps that take its results as data.")
			checkout = nil
		} else if strings.HasPrefix(uses, "actions/checkout@") && mentions(field(step, "with"), strangersRef) || fetchesPull.MatchString(script.Value) {
			checkout = step
		}
	}
}
