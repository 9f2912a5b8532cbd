package report_test

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func TestARouteGetsCreditOnlyForKillsInItsOwnHandler(t *testing.T) {
	route := func(path string, line int) runs.Route {
		return runs.Route{Symbol: "GET " + path, Method: "GET", Path: path, Handler: "serve", HandlerFile: "a.go", First: line, Last: line + 1}
	}
	run := &runs.Run{Packages: []*runs.Package{{
		Item: runs.Item{Package: "m", Folder: "m", Change: runs.ChangeFirstParty},
		API: &runs.API{Routes: []runs.Route{
			route("/half", 1), route("/unrun", 3), route("/unknown", 5), {Method: runs.AnyMethod, Path: "/foreign"},
			route("/shut", 7),
		}},
		Manifest: &runs.Manifest{Routes: []runs.SeenRoute{
			{Symbol: "GET /half", Requests: 9, Succeeded: true, Statuses: []int{200, 403}, Access: runs.AccessOwner},
			{Symbol: "GET /shut", Requests: 1, Statuses: []int{400}},
			{Symbol: "GET /unrun", Requests: 1, Statuses: []int{500}},
		}},
		Accounting: &runs.Accounting{Units: []runs.Unit{
			{Symbol: "GET /half", State: runs.Validated}, {Symbol: "GET /unrun", State: runs.StatedGap, Evidence: "It fails."},
			{Symbol: "GET /shut", State: runs.Validated},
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
		"5 routes in the source. For 2 of them", "For 1 of those, no request succeeded", "no request succeeded | Only how it fails |",
		"`GET /half` | Only the owner | 200, 403 | Yes | 1 of 2 |",
		"`GET /unrun` | Unknown | 500; no request succeeded | No. It fails. | No test runs it |",
		"`GET /unknown` | Unknown | Not requested | Unknown | Unknown |", "| No mutant to judge by | Not found",
	} {
		if text := story.Markdown(""); !strings.Contains(string(text), want) {
			t.Errorf("the story lacks %q:\n%s", want, text)
		}
	}
}
