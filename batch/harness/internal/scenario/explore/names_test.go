package explore

import (
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

func TestAScenarioIsNamedForWhatItChecks(t *testing.T) {
	body := func(json string) scenario.Check { return scenario.Check{Kind: scenario.JSON, Value: json} }
	for _, c := range []struct {
		method, path string
		status       int
		check        scenario.Check
		want         string
	}{
		{"GET", "/api/events", 200, body(`[{"key":"a"},{"key":"b"}]`), "lists 2 events"},
		{"GET", "/api/events/{id}", 200, body(`{"id":1,"key":"a","year":2024,"note":null}`), "returns key and year"},
		{"GET", "/health", 200, body(`{"status":"ok"}`), "returns status 'ok'"},
		{"POST", "/users/signup", 201, body(`{"email":"*","id":1}`), "creates a user and returns email and id"},
		{"DELETE", "/abstract-schedules/{id}", 204, scenario.Check{Kind: scenario.Status}, "deletes the abstract schedule"},
		{"POST", "/login", 400, body(`{"detail":"Missing token"}`), "rejects it (Missing token)"},
		{"POST", "/logout", 302, scenario.Check{Kind: scenario.Header, Key: "Location", Value: "/login?next=a"}, "redirects to login"},
		{"GET", "/", 200, scenario.Check{Kind: scenario.Fact, Key: `["templates"]`, Value: `["home.html"]`}, "renders home.html"},
		{"GET", "/ping", 200, scenario.Check{Kind: scenario.Status}, "answers 200"},
		{scenario.Call, "shop.total", 200, body(`{"returned":490}`), "returns 490"},
		{scenario.Call, "shop.total", 200, body(`{"returned":null}`), "returns None"},
		{scenario.Call, "shop.total", 200, body(`{"raised":"ValueError"}`), "raises ValueError"},
	} {
		r := newRoute(scenario.Route{Route: runs.Route{Method: c.method, Path: c.path}})
		step := &planned{Step: scenario.Step{Method: c.method, Checks: []scenario.Check{c.check}}, route: r, reply: scenario.Reply{Status: c.status}}
		if got := (&draft{route: r, steps: []*planned{step}}).whatItShows(); got != c.want {
			t.Errorf("%s %s is named %q, want %q", c.method, c.path, got, c.want)
		}
	}
}
