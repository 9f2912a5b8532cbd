package batch

import (
	"reflect"
	"strings"
	"testing"
)

const cleanFleet = "repositories:\n  - url: ../billing\n  - url: https://git.example.com/shop/cart.git\n    team: checkout\nosv_db: osv\n"

func TestAFleetFileAsPeopleSaveIt(t *testing.T) {
	want := &Fleet{OSVDatabase: "/fleet/osv", Repositories: []Repository{
		{URL: "/billing", Name: "billing"}, {URL: "https://git.example.com/shop/cart.git", Name: "cart", Team: "checkout"},
	}}
	for name, content := range map[string]string{
		"clean":             cleanFleet,
		"Windows":           "\ufeff" + strings.ReplaceAll(cleanFleet, "\n", "\r\n"),
		"comments, spaces":  "# ours\n\n" + strings.ReplaceAll(cleanFleet, "\n", "   # note\n"),
		"document markers":  "---\n" + cleanFleet + "---\n",
		"a trailing slash":  strings.Replace(cleanFleet, "../billing", `" ../billing/ "`, 1),
		"a merged mapping":  strings.Replace(cleanFleet, "team: checkout", "<<: {team: checkout}", 1),
		"an empty optional": cleanFleet + "sandbox:\n",
	} {
		if got, err := parse([]byte(content), "/fleet"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAMistakeNamesItsLineAndCause(t *testing.T) {
	for content, want := range map[string]string{
		"repositores:\n  - url: a\n":                      `line 1: unknown key "repositores"; did you mean "repositories"?`,
		"repos:\n  - url: a\n":                            `did you mean "repositories"?`,
		"repositories:\n  - url: a\n    taem: x\n":        `line 3: unknown key "taem"; did you mean "team"?`,
		"repositories:\n  - URL: a\n":                     `line 2: unknown key "URL"; did you mean "url"?`,
		cleanFleet + "osv-db: x\n":                        `line 6: unknown key "osv-db"; did you mean "osv_db"?`,
		"repositories:\n  - ../a\n":                       `line 2: an entry of repositories must have keys, starting with "url: "`,
		"repositories:\n  url: a\n":                       "line 2: repositories must be a list",
		"repositories:\n  - team: x\n":                    "line 2: this repository has no url",
		"repositories:\n  - url: a\n  -\n  - team: x\n":   "line 3: an entry of repositories is empty",
		"repositories:\n  - url: a/x\n  - url: b/X.git\n": `line 3: the repository on line 2 is also named "X"`,
		"repositories:\n  - url: a\n    name: ../b\n":     `line 2: the name "../b"`,
		"repositories:\n  - url: a\n    url: b\n":         `line 3: mapping key "url" already defined`,
		"repositories:\n\t- url: a\n":                     "line 2: a tab indents it",
		cleanFleet + "sandbox: docker\n":                  `line 6: sandbox cannot be "docker"`,
		cleanFleet + "---\n" + cleanFleet:                 "line 6: a second YAML document",
		"repositories:\n  - url:\u00a0a\n":                "line 2: it holds a no-break space",
		"```yaml\n" + cleanFleet + "```\n":                "line 1: a Markdown fence",
		"":                                                "no repositories",
		strings.Repeat("#", maxFleetBytes+1):              "larger than the limit",
	} {
		if _, err := parse([]byte(content), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", content, err, want)
		}
	}
}
