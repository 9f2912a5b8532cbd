package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestExpressionsInAScript(t *testing.T) {
	const title, body = "github.event.issue.title", "github.event.comment.body"
	for script, pasted := range map[string]string{
		"${{github.event['issue']['title']}}":                              title,
		"${{ GitHub.Event.Issue.TITLE }}":                                  title,
		"${{ github.sha }} ${{ " + title + " }} ${{ " + body + " }}":       body + " and " + title,
		"${{ '}}' }} ${{ github.actor == 'a' && " + title + " || 'b' }}":   title,
		"${{ format('{0}{1}', 1, " + body + ") }}":                         body,
		"${{ join(github.event.pages.*.page_name, ' ') }}":                 "github.event.pages.*.page_name",
		"${{ github.event.workflow_run.pull_requests[0].head.ref }}":       "github.event.workflow_run.pull_requests.*.head.ref",
		"${{ github.event.issue[matrix.field] }}":                          "github.event.issue.*",
		"${{ TOJSON(github.event.issue) }}":                                "toJSON(github.event.issue)",
		"${{ fromJSON(" + body + ").name }}":                               body + ".name",
		"${{ case(github.actor == 'a', " + body + ", 'b') }}":              body,
		"${{ env.subject }}":                                               title,
		"${{ toJSON(env) }}":                                               title,
		"# ${{ " + body + " }}":                                            body,
		`"$SUBJECT" ${{ env.NUMBER }} ${{ github.event.issue.number }}`:    "",
		"${{ contains(" + title + ", 'a') }} ${{ " + title + " == 'a' }}":  "",
		"${{ " + title + " && 'some' || 'none' }} ${{ !" + title + " }}":   "",
		"${{ '" + title + "' }} " + title:                                  "",
		"${{ github.event.issue }} ${{ toJSON(github.event.repository) }}": "",
		"${{ fromJSON(toJSON(github.event)).issue.number }}":               "",
		"${{ fromJSON('{}')[" + title + "] }}":                             "",
		"${{ github.event.issue.milestone.title }}":                        "",
	} {
		record, got := read(t, workflow+"on: issue_comment\nenv: {SUBJECT: '${{ "+title+" }}', NUMBER: 1}\n"+job+"      - run: |\n          "+script+"\n")
		if pasted == "" && len(got) > 0 || pasted != "" && (len(got) != 1 || !strings.Contains(fmt.Sprint(record.Gaps), "pastes "+pasted+" into")) {
			t.Errorf("%s: got %+v, want %q", script, record, pasted)
		}
	}
}

func TestWhatAStrangerReaches(t *testing.T) {
	const (
		title   = "'${{ github.event.pull_request.title }}'"
		target  = workflow + "on: pull_request_target\n"
		step    = target + job + "      - "
		here    = ".github/workflows/ci.yml:"
		called  = "-- .github/workflows/called.yml --\non: workflow_call\n" + job + "      - run: deploy ${{ inputs.name }} ${{ secrets.KEY }}\n"
		calling = target + "permissions: {}\njobs:\n  a:\n    uses: ./.github/workflows/called.yml\n"
		action  = "-- outer/action.yml --\noutputs: {same: {value: '${{ inputs.script }}'}}\nruns:\n  steps:\n    - {uses: ./inner, with: {word: '${{ inputs.script }}'}}\n" +
			"-- inner/action.yml --\ninputs: {word: {default: " + title + "}}\nruns:\n  steps:\n    - run: echo ${{ inputs.word }}\n"
	)
	for name, c := range map[string]struct {
		files string
		want  []string
	}{
		"a step's env":            {step + "{run: 'echo ${{ env.A }}', env: {A: " + title + "}}\n      - run: echo ${{ env.A }}\n", []string{here + "5"}},
		"env that is overridden":  {target + "env: {A: " + title + "}\n" + job + "      - {run: 'echo ${{ env.A }}', env: {A: fixed}}\n", nil},
		"env through an alias":    {target + "jobs:\n  a: {env: &e {A: " + title + "}}\n  b: {env: *e, steps: [run: 'echo ${{ env.A }}']}\n", []string{here + "4"}},
		"an action's plain input": {step + "{uses: a/b@" + sha + ", with: {text: " + title + "}}\n", nil},
		"an action's script":      {step + "{uses: actions/github-script@" + sha + ", with: {script: " + title + "}}\n", []string{here + "5"}},
		"nested inputs and an output": {step + "{id: s, uses: ./outer, with: {script: " + title + "}}\n      - run: echo ${{ steps.s.outputs.same }}\n" + action,
			[]string{"inner/action.yml:4", here + "6"}},
		"a harmless input":    {step + "{uses: ./outer, with: {script: fixed}}\n" + action, nil},
		"an input's default":  {step + "uses: ./inner\n      - uses: ./inner\n" + action, []string{"inner/action.yml:4"}},
		"a called workflow":   {calling + "    with: {name: " + title + "}\n    secrets: inherit\n" + called, []string{".github/workflows/called.yml:5"}},
		"that, given nothing": {calling + "    with: {name: " + title + "}\n" + called, nil},
		"a later job's output": {target + "jobs:\n  b: {needs: a, strategy: {matrix: {x: ['${{ needs.a.outputs.t }}']}}, steps: [run: 'echo ${{ matrix.x }}']}\n" +
			"  a:\n    permissions: {}\n    outputs: {t: '${{ steps.s.outputs.t }}'}\n    steps:\n      - {id: s, env: {T: " + title + "}, run: 'echo \"t=$T\" >> $GITHUB_OUTPUT'}\n", []string{here + "3"}},
		"the file of variables":     {step + "run: echo \"B=$GITHUB_HEAD_REF\" >> \"$GITHUB_ENV\"\n      - run: echo ${{ env.B }}\n", []string{here + "6"}},
		"a token that only reads":   {target + "permissions: read-all\n" + job + "      - {run: " + title + ", env: {T: '${{ secrets.GITHUB_TOKEN }}'}}\n", nil},
		"a secret by index":         {target + "permissions: read-all\n" + job + "      - {run: " + title + ", env: {T: \"${{ SECRETS['KEY'] }}\"}}\n", []string{here + "6"}},
		"a merged commit's message": {workflow + "on: [push, pull_request]\n" + job + "      - run: " + title + "\n      - run: echo ${{ github.event.head_commit.message }}\n", []string{here + "6"}},
		"a checkout by env": {target + "env: {REF: \"${{ github.event.pull_request['head'].sha }}\"}\n" + job +
			"      - {uses: actions/checkout@" + sha + ", with: {ref: '${{ env.REF }}'}}\n      - run: make\n", []string{here + "6"}},
		"a checkout in an action": {step + "uses: ./get\n      - run: make\n-- get/action.yml --\nruns:\n  steps:\n" + head, []string{"get/action.yml:3"}},
		"a checkout in a script":  {step + "run: git checkout \"$SHA\" && make\n        env: {SHA: '${{ github.event.pull_request.head.sha }}'}\n", []string{here + "5"}},
		"that, and only git":      {step + "run: gh pr checkout 1 2>&1 && git push\n", nil},
	} {
		_, got := read(t, c.files)
		for i := range c.want {
			c.want[i] = "untrusted-code " + c.want[i]
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestActionsThatMultiplyAreUnread(t *testing.T) {
	files := workflow + "on: issues\n" + job + "      - uses: ./a0\n-- a40/action.yml --\n"
	for i := range 40 {
		files += fmt.Sprintf("-- a%d/action.yml --\nruns:\n  steps: [uses: ./a%d, uses: ./a%[2]d]\ndescription: %s\n", i, i+1, strings.Repeat("a", 50_000))
	}
	if _, got := read(t, files); !slices.Equal(got, []string{"unread .github/workflows/ci.yml"}) {
		t.Errorf("got %q", got)
	}
}
