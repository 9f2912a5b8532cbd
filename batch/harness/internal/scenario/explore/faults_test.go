package explore

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

func TestAServerErrorIsAFaultUnlessItWasAskedFor(t *testing.T) {
	for _, c := range []struct {
		step   scenario.Step
		status int
		want   bool
	}{
		{scenario.Step{Path: "/status/500"}, 500, false},
		{scenario.Step{Path: "/drip?status_code=502"}, 502, false},
		{scenario.Step{Path: "/ready"}, 503, false},
		{scenario.Step{Path: "/pay", Body: `{"amount":500}`}, 500, true},
		{scenario.Step{Path: "/items/5000"}, 500, true},
		{scenario.Step{Method: scenario.GRPC, Path: "/shop.Till/Pay"}, 13, true},
		{scenario.Step{Method: scenario.GRPC, Path: "/shop.Till/Pay"}, 3, false},
	} {
		if got := isFault(c.step, scenario.Reply{Status: c.status}); got != c.want {
			t.Errorf("%d for %+v is a fault: %t", c.status, c.step, got)
		}
	}
}

func TestARouteThatNeverSucceededIsNotBlamedForMissingSetUp(t *testing.T) {
	e := &explorer{app: scenario.Application{Settings: []scenario.Setting{{Name: "TILL_URL"}}}}
	plain := &call{route: newRoute(scenario.Route{Route: runs.Route{Method: "GET", Path: "/pay"}}), method: "GET"}
	for message, want := range map[string]bool{
		"runtime error: index out of range [1] with length 1":              true,
		"runtime error: invalid memory address or nil pointer dereference": false,
		"STRIPE_KEY is required":                                           false,
		"cannot use TILL_URL":                                              false,
	} {
		if got := e.blames(&tried{call: plain, reply: scenario.Reply{Status: 500, Panic: message}}); got != want {
			t.Errorf("%q is blamed on the service: %t", message, got)
		}
	}
}

func TestARedirectBeforeTheHandlerShowsNothingOfWhoMayCall(t *testing.T) {
	const handler, guard = 7, 3
	for hit, want := range map[int]string{handler: runs.AccessAnyone, guard: ""} {
		r := newRoute(scenario.Route{Route: runs.Route{Method: "GET", Path: "/admin"}, Blocks: []int{handler}})
		e := &explorer{world: world{routes: []*route{r}, known: map[string]*tried{}}}
		e.record(&call{route: r, method: "GET"}, scenario.Reply{Status: 302, Hits: []int{hit}, Headers: map[string]string{"Location": "/"}})
		if r.plain = r.tried[0]; r.access() != want {
			t.Errorf("after block %d the access is %q, want %q", hit, r.access(), want)
		}
	}
}

func TestOnlyTheCredentialsOfSampleFilesAreSecrets(t *testing.T) {
	got := scenario.Offer.Secrets(scenario.Offer{
		Variables: map[string]string{"API_KEY": "For-Tests"},
		Samples: map[string]string{
			"API_KEY": "For-Tests", "DB_URL": "postgres://app:Hunter22@db/app", "SMTP_PASSPHRASE": "0pen-sesame",
			"DB_PASSWORD": "postgres", "TOKEN_LIFETIME": "15m", "REGION": "North-1",
		},
	})
	if want := []string{"Hunter22", "0pen-sesame"}; !slices.Equal(got, want) {
		t.Errorf("the secrets are %q, want %q", got, want)
	}
}

func TestAReproducersTextsStayOneWordOfAShell(t *testing.T) {
	for _, text := range []string{"plain", "", "it's $(false) `false`", "a\r\n'b' \"c\" \\n", `{"a": "*"}`} {
		if got, err := exec.CommandContext(t.Context(), "bash", "-c", "printf %s "+quoted(text)).Output(); err != nil || string(got) != text {
			t.Errorf("%s gives %q, want %q: %v", quoted(text), got, text, err)
		}
	}
}
