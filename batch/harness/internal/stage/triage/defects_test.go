package triage

import (
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestDefectsAreRankedByReachAndEachCauseIsToldOnce(t *testing.T) {
	var got []string
	for _, f := range defects(&runs.Package{Manifest: &runs.Manifest{Crashes: []runs.Crash{
		{Symbol: "Last", Kind: runs.CrashFault, At: "a.go:3", Message: "index [-1]", Reach: runs.ReachPublic},
		{Symbol: "First", Kind: runs.CrashFault, At: "a.go:9", Message: "index [-1]", Reach: runs.ReachFile},
		{Symbol: "Less", Kind: runs.CrashFault, At: "a.go:20", Message: "index [4]", Unfair: "It takes an index."},
		{Symbol: "Code", Kind: runs.CrashPanic, At: "status.go:31", Message: "invalid code 0", Reach: runs.ReachRoute},
		{Symbol: "GET /share", Route: true, Kind: runs.CrashStatus, At: "api.py:7", Message: "KeyError: 'a'"},
		{Symbol: "PUT /share", Route: true, Kind: runs.CrashStatus, At: "api.py:7", Message: "KeyError: 'b'"},
		{Symbol: "GET /status/{code}", Route: true, Kind: runs.CrashPanic, At: "status.go:31", Message: "invalid code 0"},
	}}}) {
		got = append(got, f.Summary)
	}
	want := []string{
		"GET /status/{code} panics at status.go:31: invalid code 0.",
		"GET /share raises KeyError at api.py:7, and answers with a server error: 'a'.",
		"First panics at a.go:9: index [-1]." + origins[runs.ReachFile],
		"Last panics at a.go:3: index [-1]." + origins[runs.ReachPublic],
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
