package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/runs"
)

const (
	sha      = "0123456789abcdef0123456789abcdef01234567"
	workflow = "-- .github/workflows/ci.yml --\n"
	head     = "      - uses: actions/checkout@" + sha + "\n        with: {ref: '${{ github.event.pull_request.head.sha }}'}\n"
	job      = "jobs:\n  test:\n    steps:\n"
	piped    = "job: {script: curl example.com | sh}\n"
)

func TestRead(t *testing.T) {
	for name, c := range map[string]struct {
		files string
		want  []string
	}{
		"no CI":                 {"-- README --\n", []string{"no-ci the repository"}},
		"another system":        {"-- Jenkinsfile --\n", []string{"unread Jenkinsfile"}},
		"bad YAML":              {workflow + "jobs: [\n", []string{"unread .github/workflows/ci.yml"}},
		"a sound workflow":      {workflow + "on: pull_request\n" + job + head + "      - run: make ${{ secrets.A }}\n      - uses: ./own\n-- own/action.yml --\nruns: {using: node24}\n", nil},
		"tags, once for a file": {workflow + "on: push\n" + job + "      - uses: a/b@v1\n      - uses: docker://c:1\n", []string{"mutable-reference .github/workflows/ci.yml:5"}},
		"a stranger's code":     {workflow + "on: [push, pull_request_target]\n" + job + head + "      - run: make\n", []string{"untrusted-code .github/workflows/ci.yml:5"}},
		"that, but read-only":   {workflow + "on: pull_request_target\npermissions: {contents: read}\n" + job + head + "      - run: make\n", nil},
		"that, with a secret":   {workflow + "on: {workflow_run: {}}\npermissions: {}\n" + job + head + "      - run: make\n        env: {A: '${{ secrets.A }}'}\n", []string{"untrusted-code .github/workflows/ci.yml:6"}},
		"only the base's code":  {workflow + "on: pull_request_target\n" + job + "      - uses: actions/checkout@" + sha + "\n      - run: make\n", nil},
		"a title in a script":   {workflow + "on: issues\n" + job + "      - run: echo '${{ github.event.issue.title }}'\n", []string{"untrusted-code .github/workflows/ci.yml:5"}},
		"downloads": {workflow + "on: push\n" + job + "      - run: |\n          curl -s https://example.com/i \\\n            | sudo -E bash -\n      - run: bash <(wget -O- example.com)\n" +
			"      - run: curl example.com | sha256sum\n      - run: curl example.com | python3 -m json.tool\n      - run: '# curl example.com | sh'\n",
			[]string{"piped-download .github/workflows/ci.yml:5", "piped-download .github/workflows/ci.yml:8"}},
		"Windows line ends": {workflow + "\ufeffon: push\r\njobs:\r\n  a:\r\n    uses: a/b/c.yml@main\r\n", []string{"mutable-reference .github/workflows/ci.yml:4", "unread a/b/c.yml@main"}},
		"GitLab includes": {"-- .gitlab-ci.yml --\ninclude:\n  - /ci/*.yml\n  - {project: a/b, ref: " + sha + "}\n  - https://user:token@example.com/x.yml?key=token\n  - local: ../gone.yml\n" +
			"-- ci/a.yml --\ninclude: .gitlab-ci.yml\nbuild:\n  script: [curl example.com | sh]\n",
			[]string{"piped-download ci/a.yml:3", "mutable-reference .gitlab-ci.yml:4", "unread a/b", "unread x.yml", "unread ../gone.yml"}},
		"a system's file in a folder": {"-- ci/Jenkinsfile --\n-- .cirrus.yml --\n", []string{"unread ci/Jenkinsfile", "unread .cirrus.yml"}},
		"a Git LFS pointer":           {workflow + "version 1\noid sha256:0\n", []string{"unread .github/workflows/ci.yml"}},
		"an alias to itself":          {workflow + "jobs: &all {a: *all}\n", []string{"unread .github/workflows/ci.yml"}},
		"a bad expression":            {workflow + "on: push\n" + job + "      - run: echo ${{ a b }}\n", []string{"unread .github/workflows/ci.yml"}},
		"nested actions, in a circle": {workflow + "on: push\n" + job + "      - uses: ./tools/outer/\n      - uses: ./tools/outer\n      - uses: ./tools/absent\n" +
			"-- tools/outer/action.yaml --\nruns:\n  steps:\n    - uses: $/tools/inner\n    - uses: ./tools/image\n" +
			"-- tools/inner/action.yml --\nruns:\n  steps:\n    - uses: a/b@main\n    - run: curl example.com | sh\n    - uses: ./tools/outer\n" +
			"-- tools/image/action.yml --\nruns: {using: docker, image: 'docker://c:1'}\n",
			[]string{"mutable-reference tools/inner/action.yml:3", "piped-download tools/inner/action.yml:4", "mutable-reference tools/image/action.yml:1", "unread ./tools/absent"}},
		"an action under a checkout's folder": {workflow + "on: push\n" + job + "      - {uses: actions/checkout@" + sha + ", with: {path: main}}\n      - uses: ./main\n" +
			"-- action.yml --\nruns:\n  steps: [uses: a/b@v1]\n", []string{"mutable-reference action.yml:2"}},
		"called workflows": {workflow + "on: push\njobs:\n  a: {uses: a/b/.github/workflows/c.yml@" + sha + "}\n  b: {uses: ./.github/workflows/gone.yml}\n",
			[]string{"unread a/b/.github/workflows/c.yml@" + sha, "unread .github/workflows/gone.yml"}},
		"GitLab wildcards": {"-- .gitlab-ci.yml --\ninclude: ['a/**.yml', {local: 'b/**/*.yml'}, 'none/*.yml']\n" +
			"-- a/1.yml --\n" + piped + "-- a/x/y/2.yml --\n" + piped + "-- b/3.yml --\n" + piped + "-- b/x/y/4.yml --\n" + piped,
			[]string{"piped-download a/1.yml:1", "piped-download a/x/y/2.yml:1", "piped-download b/x/y/4.yml:1"}},
		"GitLab child pipelines": {"-- .gitlab-ci.yml --\na: {trigger: {include: child.yml}}\nb: {trigger: {include: [{artifact: made.yml, job: a}]}}\nc: {trigger: other/project}\n" +
			"-- child.yml --\nspec: {inputs: {}}\n---\n" + piped, []string{"piped-download child.yml:3", "unread made.yml"}},
		"GitLab files from elsewhere, though pinned": {"-- .gitlab-ci.yml --\ninclude:\n  - template: Jobs/SAST.yml\n  - component: $CI_SERVER_FQDN/a/b@" + sha + "\n" +
			"  - {project: a/b, ref: " + sha + ", file: [/c.yml, d.yml]}\n  - {remote: 'https://example.com/e.yml', integrity: sha256-x}\n  - local: $DIR/f.yml\n  - novel: g.yml\n",
			[]string{"unread Jobs/SAST.yml", "unread $CI_SERVER_FQDN/a/b@" + sha, "unread a/b/c.yml", "unread a/b/d.yml", "unread e.yml", "unread $DIR/f.yml", "unread .gitlab-ci.yml:7"}},
		"GitLab secrets": {"-- .gitlab-ci.yml --\na:\n  id_tokens: {T: {}}\n  rules: [if: $CI_PIPELINE_SOURCE == 'merge_request_event']\n" +
			"b:\n  id_tokens: {T: {}}\n  rules: [{if: $CI_PIPELINE_SOURCE == 'merge_request_event', when: never}]\n", []string{"untrusted-code .gitlab-ci.yml:1"}},
	} {
		record, got := read(t, c.files)
		if !slices.Equal(got, c.want) || strings.Contains(fmt.Sprint(record), "user:token") || strings.Contains(fmt.Sprint(record), "key=token") {
			t.Errorf("%s: got %q, want %q\n%+v", name, got, c.want, record)
		}
	}
}

// read also gives the kind and place of each gap, and then each file that is unread.
func read(t *testing.T, files string) (runs.Pipeline, []string) {
	repository, err := txtar.FS(txtar.Parse([]byte(files)))
	if err != nil {
		t.Fatal(err)
	}
	record := Read(repository)
	var got []string
	for _, gap := range record.Gaps {
		got = append(got, gap.Kind+" "+gap.Subject)
	}
	for _, file := range record.Unread {
		got = append(got, "unread "+file.Subject)
	}
	return record, got
}
