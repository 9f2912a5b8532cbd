package report_test

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func TestARouteGetsCreditOnlyForKillsInItsOwnHandler(t *testing.T) {
	route := func(path string, line int) runs.Route {
		return runs.Route{Method: "GET", Path: path, Handler: "serve", HandlerFile: "a.go", First: line, Last: line + 1}
	}
	run := &runs.Run{Packages: []*runs.Package{{
		Item: runs.Item{Package: "m", Folder: "m", Change: runs.ChangeFirstParty},
		API: &runs.API{Routes: []runs.Route{
			route("/half", 1), route("/unrun", 3), route("/unknown", 5), {Method: runs.AnyMethod, Path: "/foreign"},
		}},
		Mutation: &runs.Mutation{Others: []runs.Mutant{
			{File: "a.go", Line: 1, BaselineStatus: runs.Killed}, {File: "a.go", Line: 2, BaselineStatus: runs.TimedOut},
			{File: "b.go", Line: 3, BaselineStatus: runs.Killed},
			{File: "a.go", Line: 3, BaselineStatus: runs.Survived, BaselineUnreached: true, KilledBy: []string{"NotOffered"}},
			{File: "a.go", Line: 6},
		}},
	}}}
	story, _ := report.Story(run, runs.Verification{}, nil)
	for _, want := range []string{
		"4 routes in the source. For 1 of them", "`GET /half` | 1 of 2 |", "`GET /unrun` | No test runs it |",
		"`GET /unknown` | Unknown |", "`ANY /foreign` | No mutant to judge by | Not found",
	} {
		if text := story.Markdown(""); !strings.Contains(string(text), want) {
			t.Errorf("the story lacks %q:\n%s", want, text)
		}
	}
}
