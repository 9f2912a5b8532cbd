package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func TestRead(t *testing.T) {
	const (
		sha      = "0123456789abcdef0123456789abcdef01234567"
		workflow = "-- .github/workflows/ci.yml --\n"
		head     = "      - uses: actions/checkout@" + sha + "\n        with: {ref: '${{ github.event.pull_request.head.sha }}'}\n"
		job      = "jobs:\n  test:\n    steps:\n"
	)
	for name, c := range map[string]struct {
		files string
		want  []string
	}{
		"no CI":                 {"-- README --\n", []string{"no-ci the repository"}},
		"another system":        {"-- Jenkinsfile --\n", []string{"unread Jenkinsfile"}},
		"bad YAML":              {workflow + "jobs: [\n", []string{"unread .github/workflows/ci.yml"}},
		"a sound workflow":      {workflow + "on: pull_request\n" + job + head + "      - run: make ${{ secrets.A }}\n      - uses: ./own\n", nil},
		"tags, once for a file": {workflow + "on: push\n" + job + "      - uses: a/b@v1\n      - uses: docker://c:1\n", []string{"mutable-reference .github/workflows/ci.yml:5"}},
		"a stranger's code":     {workflow + "on: [push, pull_request_target]\n" + job + head + "      - run: make\n", []string{"untrusted-code .github/workflows/ci.yml:5"}},
		"that, but read-only":   {workflow + "on: pull_request_target\npermissions: {contents: read}\n" + job + head + "      - run: make\n", nil},
		"that, with a secret":   {workflow + "on: {workflow_run: {}}\npermissions: {}\n" + job + head + "      - run: make\n        env: {A: '${{ secrets.A }}'}\n", []string{"untrusted-code .github/workflows/ci.yml:6"}},
		"only the base's code":  {workflow + "on: pull_request_target\n" + job + "      - uses: actions/checkout@" + sha + "\n      - run: make\n", nil},
		"a title in a script":   {workflow + "on: issues\n" + job + "      - run: echo '${{ github.event.issue.title }}'\n", []string{"untrusted-code .github/workflows/ci.yml:5"}},
		"downloads": {workflow + "on: push\n" + job + "      - run: |\n          curl -s https://example.com/i \\\n            | sudo -E bash -\n      - run: bash <(wget -O- example.com)\n" +
			"      - run: curl example.com | sha256sum\n      - run: curl example.com | python3 -m json.tool\n      - run: '# curl example.com | sh'\n",
			[]string{"piped-download .github/workflows/ci.yml:5", "piped-download .github/workflows/ci.yml:8"}},
		"Windows line ends": {workflow + "\ufeffon: push\r\njobs:\r\n  a:\r\n    uses: a/b/c.yml@main\r\n", []string{"mutable-reference .github/workflows/ci.yml:4"}},
		"GitLab includes": {"-- .gitlab-ci.yml --\ninclude:\n  - /ci/*.yml\n  - {project: a/b, ref: " + sha + "}\n  - https://user:token@example.com/x.yml?key=token\n  - local: ../gone.yml\n" +
			"-- ci/a.yml --\ninclude: .gitlab-ci.yml\nbuild:\n  script: [curl example.com | sh]\n",
			[]string{"piped-download ci/a.yml:3", "mutable-reference .gitlab-ci.yml:4", "unread ../gone.yml"}},
		"GitLab secrets": {"-- .gitlab-ci.yml --\na:\n  id_tokens: {T: {}}\n  rules: [if: $CI_PIPELINE_SOURCE == 'merge_request_event']\n" +
			"b:\n  id_tokens: {T: {}}\n  rules: [{if: $CI_PIPELINE_SOURCE == 'merge_request_event', when: never}]\n", []string{"untrusted-code .gitlab-ci.yml:1"}},
	} {
		repository, err := txtar.FS(txtar.Parse([]byte(c.files)))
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
		if !slices.Equal(got, c.want) || strings.Contains(fmt.Sprint(record), "user:token") || strings.Contains(fmt.Sprint(record), "key=token") {
			t.Errorf("%s: got %q, want %q\n%+v", name, got, c.want, record)
		}
	}
}
