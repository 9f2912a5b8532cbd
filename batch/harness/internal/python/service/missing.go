package service

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

var (
	wantsServer = regexp.MustCompile(`(?i)connection refused|connect call failed|could not (connect|translate host)|` +
		`name resolution|name or service not known|network is unreachable|failed to resolve`)
	// How Python, pydantic, django-environ, python-decouple and Starlette say so, or else any name in capitals.
	missingVariable = regexp.MustCompile(`(?m)^KeyError: '(\w+)'$|^(\w+)\n +[Ff]ield required|\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b`)
	missingDatabase = regexp.MustCompile(`database "([\w-]+)" does not exist`)
	echoedInput     = regexp.MustCompile(` *\[type=\w+, input_value=.*|\n +For further information.*`)
	temporaryName   = regexp.MustCompile(`/tmp/service\w+(/work)?`)
)

func (a *Application) whyUnstarted(supplies Supplies) runs.Obstacle {
	const longest = 400
	said := temporaryName.ReplaceAllString(echoedInput.ReplaceAllString(a.Failure, ""), "")
	for _, secret := range supplies.Secrets() {
		said = strings.ReplaceAll(said, secret, scenario.Any)
	}
	variables := slices.Clone(a.madeUp) // the repository's own tests lack these too
	for _, name := range missingIn(said) {
		variables = append(variables, name+": for-tests")
	}
	said = strings.ToValidUTF8(strings.Join(strings.Fields(said[:min(len(said), longest)]), " "), "")
	if server := a.Reached; server != "" || wantsServer.MatchString(a.Failure+a.Log) {
		return runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: fmt.Sprintf(
			"As it starts, the application tries to reach a server that its tests lack: %s\n"+
				"If that is PostgreSQL, %sservices: [postgres://USER@HOST:PORT/DATABASE]\n"+
				"If a variable turns it off, add:\nenv: {NAME: value}", strings.TrimSpace(server+" "+said), addToFleet)}
	}
	if found := missingDatabase.FindStringSubmatch(said); found != nil {
		return runs.Obstacle{Reason: runs.ReasonDidNotStart, Detail: fmt.Sprintf(
			"The application did not start: %s\nTo have it made, %sservices: [postgres://USER@HOST:PORT/%s]", said, addToFleet, found[1])}
	}
	if len(variables) == 0 {
		variables = []string{"NAME: value"}
	}
	return runs.Obstacle{Reason: runs.ReasonDidNotStart, Detail: fmt.Sprintf(
		"The application did not start: %s\nIf it needs a variable, %senv: {%s}", said, addToFleet, strings.Join(variables, ", "))}
}

func missingIn(failure string) (names []string) {
	for _, found := range missingVariable.FindAllStringSubmatch(echoedInput.ReplaceAllString(failure, ""), -1) {
		if name := strings.ToUpper(found[1] + found[2] + found[3]); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

var partOfAddress = regexp.MustCompile(`^(?:POSTGRES(?:QL)?|PG|DB|DATABASE)_?(?:(HOST|SERVER|HOSTNAME)|(PORT)|(USER|USERNAME)|(PASS|PASSWORD)|(DB|NAME|DATABASE))$`)

// ofDatabase gives a variable such as POSTGRES_PORT its part of the address of the tests' server.
func (s Supplies) ofDatabase(variable string) string {
	found := partOfAddress.FindStringSubmatch(variable)
	if found == nil || len(s.Databases) == 0 {
		return ""
	}
	address, _ := url.Parse(s.Databases[0].URL) // it was made from one
	// The sandbox's server takes any password, and the real one must not be published.
	parts := []string{address.Hostname(), address.Port(), address.User.Username(), "for-tests", strings.TrimPrefix(address.Path, "/")}
	return parts[slices.IndexFunc(found[1:], func(name string) bool { return name != "" })]
}
