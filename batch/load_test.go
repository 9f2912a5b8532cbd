package batch

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

const cleanFleet = "repositories:\n  - url: ../billing\n  - url: https://git.example.com/shop/cart.git\n    team: checkout\nosv_db: osv\n"

func TestAFleetFileAsPeopleSaveIt(t *testing.T) {
	want := &Fleet{dir: "/fleet", OSVDatabase: "/fleet/osv", Repositories: []Repository{
		{URL: "/billing", Name: "billing"}, {URL: "https://git.example.com/shop/cart.git", Name: "cart", Settings: Settings{Team: "checkout"}},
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
		"repositores:\n  - url: a\n":                                                  `line 1: unknown key "repositores"; did you mean "repositories"?`,
		"repos:\n  - url: a\n":                                                        `did you mean "repositories"?`,
		"repositories:\n  - url: a\n    taem: x\n":                                    `line 3: unknown key "taem"; did you mean "team"?`,
		"repositories:\n  - URL: a\n":                                                 `line 2: unknown key "URL"; did you mean "url"?`,
		cleanFleet + "osv-db: x\n":                                                    `line 6: unknown key "osv-db"; did you mean "osv_db"?`,
		"repositories:\n  - ../a\n":                                                   `line 2: an entry of repositories must have keys, starting with "url: "`,
		"repositories:\n  url: a\n":                                                   "line 2: repositories must be a list",
		"repositories:\n  - team: x\n":                                                "line 2: this repository has no url",
		"repositories:\n  - url: a\n  -\n  - team: x\n":                               "line 3: an entry of repositories is empty",
		"repositories:\n  - url: a/x\n  - url: b/X.git\n":                             `line 3: the repository on line 2 is also named "X"`,
		"repositories:\n  - url: a\n    name: ../b\n":                                 `line 2: the name "../b"`,
		"repositories:\n  - url: a\n    url: b\n":                                     `line 3: mapping key "url" already defined`,
		"repositories:\n\t- url: a\n":                                                 "line 2: a tab indents it",
		cleanFleet + "sandbox: docker\n":                                              `line 6: sandbox cannot be "docker"`,
		cleanFleet + "---\n" + cleanFleet:                                             "line 6: a second YAML document",
		"repositories:\n  - url:\u00a0a\n":                                            "line 2: it holds a no-break space",
		"```yaml\n" + cleanFleet + "```\n":                                            "line 1: a Markdown fence",
		"repositories:\n  - url: a\n  - url: ./a/\n":                                  "line 3: this repository is listed twice, first on line 2",
		"repositories:\n  - url: a\n    deadline: 30\n":                               `line 3: "30" is not a length of time`,
		"repositories:\n  - url: a\n    dir: ../b\n":                                  "line 3: dir must be a folder within",
		cleanFleet + "parallel: two\n":                                                "line 6: parallel must be a whole number",
		cleanFleet + "defaults:\n  budget: huge\n":                                    `line 7: budget cannot be "huge"`,
		cleanFleet + "gate:\n  require: [G14]\n":                                      "line 7: there is no goal G14",
		cleanFleet + "schedule:\n  cron: 2:30\n":                                      "is not a cron expression",
		cleanFleet + "schedule:\n  cron: */5 * * * *\n":                               "line 7: put the cron expression in quotes",
		cleanFleet + "schedule:\n  cron: 0 0 30 2 *\n":                                "never comes",
		cleanFleet + "schedule:\n  cron: 0 2 * * *\n  time_zone: Berlin\n":            `"Berlin" is not a time zone`,
		cleanFleet + "temporal:\n  address: t:7233\n":                                 "needs a store",
		"repositories:\n  - url: https://u:p@h/a\ntemporal: {address: t, store: s}\n": "line 2: Temporal would store the credentials",
		"discover:\n  - github: a\n    gitlab: b\n":                                   "line 2: a source needs exactly one",
		"discover:\n  - github: https://github.com/a\n":                               "name the organisation or group alone",
		"discover:\n  - github: a\n    exclude: ['[']\n":                              "not a valid pattern",
		"repositories:\n  - url: a\n    formerly: b\n":                                "line 3: formerly must be a list",
		"repositories:\n  - url: a\n    formerly: [a]\n":                              `line 3: "a" is this repository's name now`,
		"repositories:\n  - url: a\n    formerly: [../b]\n":                           `line 3: the name "../b"`,
		"repositories:\n  - url: a\n    formerly: [B]\n  - url: b\n":                  `line 3: the repository on line 4 is named "B"`,
		"repositories:\n  - {url: a, formerly: [c]}\n  - {url: b, formerly: [c]}\n":   `line 3: the repository on line 2 already has the former name "c"`,
		"":                                   "no repositories",
		strings.Repeat("#", maxFleetBytes+1): "larger than the limit",
	} {
		if _, err := parse([]byte(content), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", content, err, want)
		}
	}
}

func TestDefaultsYieldToARepositorysOwnSettings(t *testing.T) {
	fleet, err := parse([]byte(`
defaults: {team: all, tags: [a], deadline: 10m, rerun_after: 2d}
repositories:
  - url: /mono
    dir: .\services\api\
  - url: /mono
    team: web
    tags: []
    rerun_after: 0
`), "/")
	if err != nil {
		t.Fatal(err)
	}
	deadline := new(Duration(10 * time.Minute))
	want := []Repository{
		{URL: "/mono", Name: "mono-services-api", Settings: Settings{Team: "all", Dir: "services/api", Tags: []string{"a"}, Deadline: deadline, RerunAfter: new(Duration(48 * time.Hour))}},
		{URL: "/mono", Name: "mono", Settings: Settings{Team: "web", Tags: []string{}, Deadline: deadline, RerunAfter: new(Duration(0))}},
	}
	if !reflect.DeepEqual(fleet.Repositories, want) {
		t.Errorf("got %+v", fleet.Repositories)
	}
}
