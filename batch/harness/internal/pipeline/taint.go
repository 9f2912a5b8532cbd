package pipeline

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A taint is what a value has from a stranger.
type taint struct {
	texts []string // the references by which a stranger's words came in
	code  bool     // it names a pull request's branch or commit
}

func (t taint) with(other taint) taint {
	texts := slices.Concat(t.texts, other.texts)
	slices.Sort(texts)
	return taint{slices.Compact(texts), t.code || other.code}
}

// A scope has the tainted values, by their path in lower case.
type scope map[string]taint

// Paths under github.
var (
	// A merge brings a stranger's commits to a push.
	commitTexts = strings.Fields(`event.commits.*.message event.commits.*.author.name event.commits.*.author.email
		event.head_commit.message event.head_commit.author.name event.head_commit.author.email`)
	otherTexts = strings.Fields(`head_ref event.issue.title event.issue.body event.comment.body event.review.body event.review_comment.body
		event.discussion.title event.discussion.body event.answer.body event.changes.title.from event.changes.body.from
		event.pages.*.page_name event.pages.*.title event.comment.path event.comment.diff_hunk
		event.pull_request.title event.pull_request.body event.pull_request.head.ref event.pull_request.head.label
		event.pull_request.head.repo.default_branch event.pull_request.head.repo.description event.pull_request.head.repo.homepage
		event.workflow_run.head_branch event.workflow_run.display_title event.workflow_run.head_repository.description
		event.workflow_run.head_commit.message event.workflow_run.pull_requests.*.head.ref
		event.workflow_run.head_commit.author.name event.workflow_run.head_commit.author.email
		event.workflow_run.head_commit.committer.name event.workflow_run.head_commit.committer.email`)
	pullCode = strings.Fields(`head_ref event.pull_request.head.ref event.pull_request.head.sha event.pull_request.merge_commit_sha
		event.pull_request.head.repo.full_name event.workflow_run.head_branch event.workflow_run.head_sha event.workflow_run.head_commit.id
		event.workflow_run.head_repository.full_name event.workflow_run.pull_requests.*.head.ref event.workflow_run.pull_requests.*.head.sha`)
)

// A trigger is an event on which a workflow has the repository's secrets and token, and something of a stranger's.
type trigger struct {
	events      []string
	texts, code []string
}

// triggers begin with those that expose the most.
var triggers = []trigger{
	{[]string{"pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"}, slices.Concat(otherTexts, commitTexts), pullCode},
	// Anyone can review a branch of the repository itself. For a fork's, these have no secrets.
	{[]string{"pull_request_review", "pull_request_review_comment", "gollum"}, slices.Concat(otherTexts, commitTexts), nil},
	{[]string{"push"}, commitTexts, nil},
}

func (t trigger) scope() scope {
	s := scope{}
	for _, path := range t.texts {
		s["github."+path] = taint{texts: []string{"github." + path}}
	}
	for _, path := range t.code {
		s["github."+path] = s["github."+path].with(taint{code: true})
	}
	return s
}

// of gives the taint of a text with expressions in it.
func (s scope) of(text string) taint {
	found := taint{code: strings.Contains(text, "refs/pull/")}
	all, _ := references(text) // a file with a bad expression is reported as unread
	for _, r := range all {
		for path, t := range s {
			if !r.reaches(path) {
				continue
			}
			if r.path[0] == "github" && len(t.texts) > 0 {
				t.texts = []string{r.String()}
			}
			found = found.with(t)
		}
	}
	return found
}

var shellVariable = regexp.MustCompile(`\$\{?(\w+)`)

// ofShell adds what a shell reads from its environment.
func (s scope) ofShell(command string) taint {
	found := s.of(command)
	for _, variable := range shellVariable.FindAllStringSubmatch(command, -1) {
		if variable[1] == "GITHUB_HEAD_REF" {
			found = found.with(s["github.head_ref"])
		}
		found = found.with(s["env."+strings.ToLower(variable[1])])
	}
	return found
}

func (s scope) set(path string, t taint) {
	if path = strings.ToLower(path); len(t.texts) == 0 && !t.code {
		delete(s, path)
	} else {
		s[path] = t
	}
}

// only keeps the contexts that a called workflow or action can see.
func (s scope) only(contexts ...string) scope {
	kept := maps.Clone(s)
	maps.DeleteFunc(kept, func(path string, _ taint) bool {
		context, _, _ := strings.Cut(path, ".")
		return !slices.Contains(contexts, context)
	})
	return kept
}
