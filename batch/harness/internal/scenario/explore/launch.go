package explore

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// These match the words of a setting's name.
var (
	portName    = regexp.MustCompile(`(^|_)(port|addr|address|listen|bind)$`)
	othersPort  = regexp.MustCompile(`db|database|pg|postgres|sql|redis|cache|mail|smtp|metric|debug|pprof|secure|https|tls|remote`)
	secretName  = regexp.MustCompile(`(^|_)(secret|(signing|secret|symmetric|api|jwt)_?key|(api|admin|auth)_token)$`)
	storageName = regexp.MustCompile(`(data|storage|store|upload|cache|db|log)s?_(path|dir|folder|file)$`)
	databaseURL = regexp.MustCompile(`(^|_)(dsn|(db|database|postgres(ql)?|pg)(_?(url|uri|source|conn\w*))?)$`)
	databaseKey = regexp.MustCompile(`(?:^|_)(?:db|database|postgres(?:ql)?|pg)_?` +
		`(host|port|user(?:name)?|pass(?:word)?|name|database|db|ssl_?mode)$`)
	othersDatabase = regexp.MustCompile(`redis|cache|mongo|mysql|influx|geo`)
	limiterName    = regexp.MustCompile(`(rate_?limit\w*|limiter)_enabled?$`)
)

// findLaunch starts the service in the likeliest ways, until it listens and touches nothing but its own.
func (e *explorer) findLaunch() (scenario.Launch, runs.Obstacle) {
	if known := e.app.InProcess; known != nil {
		return scenario.Launch{Settings: known.Settings}, known.Unstarted
	}
	var launches []scenario.Launch
	for _, command := range append([]string{""}, e.app.Commands...) {
		for i := range e.app.Databases {
			launches = append(launches, e.launchesWith(command, &e.app.Databases[i])...)
		}
		launches = append(launches, e.launchesWith(command, nil)...)
	}
	var first *scenario.Played
	strayed := false
	for _, launch := range launches {
		if strayed && launch.Postgres == nil { // it would use the same database, and nothing would see that
			continue
		}
		guess := launch
		guess.Settings = append(slices.Clip(launch.Settings), atMost(1, e.knobs(e.mainPort()))...)
		played := e.perform(guess)
		if started(played) && played.Strayed == "" && !played.Start.Outside {
			launch.SQLite = played.SQLite
			return e.findPorts(launch, played.Listening), runs.Obstacle{}
		} else if first == nil || progress(played) > progress(*first) {
			first = &played
		}
		if strayed = strayed || played.Strayed != "" && launch.Postgres != nil; e.past(varyingShare) {
			break
		}
	}
	return scenario.Launch{}, e.whyUnstarted(*first)
}

func started(played scenario.Played) bool {
	return played.Start.Failure == "" && len(played.Listening) > 0
}

// progress says how far a start has come.
func progress(played scenario.Played) int {
	return slices.Index([]bool{!started(played) && !wantsServer.MatchString(played.Start.Log), !started(played), true}, true)
}

func (e *explorer) perform(launch scenario.Launch, steps ...scenario.Step) scenario.Played {
	return e.play([]scenario.Play{{Script: &scenario.Script{Launch: launch, Steps: steps}}})[0]
}

// launchesWith tries without the repository's samples first.
func (e *explorer) launchesWith(command string, database *scenario.Postgres) []scenario.Launch {
	sampled := e.app.Publishable()
	maps.Copy(sampled, e.app.Variables)
	plain, other := e.launchWith(command, database, e.app.Variables), e.launchWith(command, database, sampled)
	if slices.Equal(plain.Settings, other.Settings) {
		return []scenario.Launch{plain}
	}
	return []scenario.Launch{plain, other}
}

func (e *explorer) launchWith(command string, database *scenario.Postgres, given map[string]string) scenario.Launch {
	launch := scenario.Launch{Settings: strings.Fields(command), Files: e.app.Files, Postgres: database}
	for _, s := range e.app.Settings {
		value, name := given[s.Name], scenario.Words(s.Name)
		switch own := databaseValue(s, database); {
		case own != "":
			value = own
		case e.isKnob(s):
			value = ""
		case storageName.MatchString(name) && strings.HasPrefix(cmp.Or(value, s.Default), "/"):
			value = scenario.Folder
			if strings.HasSuffix(name, "file") || strings.Contains(cmp.Or(given[s.Name], s.Default), ".") {
				value += "/" + name
			}
		case s.Name == "TZ":
			value = "UTC"
		case limiterName.MatchString(name): // a test sends requests faster than any client should
			value = "false"
		case value == "" && s.Default == "" && secretName.MatchString(name):
			value = scenario.TestSecret
		}
		if value != "" {
			launch.Settings = append(launch.Settings, s.Name+"="+value)
		}
	}
	return launch
}

// databaseValue leads a setting to the database that a test makes, if it is about that.
func databaseValue(s scenario.Setting, database *scenario.Postgres) string {
	name := scenario.Words(s.Name)
	if database == nil || s.Kind == scenario.Boolean || othersDatabase.MatchString(name) {
		return ""
	}
	if key := databaseKey.FindStringSubmatch(name); key != nil {
		address, _ := url.Parse(database.URL) // the environment has made it
		password, _ := address.User.Password()
		return cmp.Or(map[string]string{
			"ho": address.Hostname(), "po": address.Port(), "us": address.User.Username(), "pa": password, "ss": "disable",
		}[key[1][:2]], scenario.DatabaseName)
	} else if databaseURL.MatchString(name) || s.Name == database.Variable || strings.HasPrefix(s.Default, "postgres") && strings.Contains(s.Default, "://") {
		return scenario.DatabaseURL
	}
	return ""
}

func (e *explorer) isKnob(s scenario.Setting) bool {
	name := scenario.Words(s.Name)
	return portName.MatchString(name) && !othersPort.MatchString(name) && s.Kind != scenario.Boolean
}

func (e *explorer) serves(grpc bool) bool {
	return slices.ContainsFunc(e.app.Routes, func(r scenario.Route) bool { return (r.Method == scenario.GRPC) == grpc })
}

func (e *explorer) mainPort() string {
	if e.serves(false) {
		return scenario.Port
	}
	return scenario.GRPCPort
}

// knobs are the settings that may move a port, the likeliest first. Frameworks read PORT by themselves.
func (e *explorer) knobs(port string) []string {
	var likely, others []string
	for _, s := range append(those(e.app.Settings, e.isKnob), scenario.Setting{Name: "PORT"}) {
		name := scenario.Words(s.Name)
		if forGRPC := strings.Contains(name, "rpc"); forGRPC != (port == scenario.GRPCPort) && (forGRPC || e.serves(false)) {
			continue
		}
		number, address := s.Name+"="+port, s.Name+"=127.0.0.1:"+port
		if strings.HasSuffix(name, "port") && !strings.Contains(s.Default, ":") {
			number, address = address, number
		}
		likely, others = append(likely, address), append(others, number)
	}
	return distinct(append(likely, others...))
}

// findPorts gives each port the setting that moves it, or else the number that the service insists on.
func (e *explorer) findPorts(launch scenario.Launch, listening []string) scenario.Launch {
	const mostKnobs = 8
	ports := map[string]int{}
	for i, port := range []string{scenario.Port, scenario.GRPCPort} {
		if !e.serves(i == 1) {
			continue
		}
		for _, knob := range atMost(mostKnobs, e.knobs(port)) {
			moved := launch
			moved.Settings = append(slices.Clip(launch.Settings), knob)
			if played := e.perform(moved); started(played) && slices.Contains(played.Listening, port) {
				launch, listening, ports[port] = moved, played.Listening, 0
				break
			}
		}
		if _, found := ports[port]; !found {
			fixed := those(listening, func(other string) bool { return !strings.HasPrefix(other, "{{") })
			if len(fixed) > 1 && ports[scenario.Port] != 0 {
				fixed = fixed[1:]
			}
			if number, _ := strconv.Atoi(strings.Join(atMost(1, fixed), "")); number != 0 {
				ports[port] = number
			}
		}
	}
	launch.Ports = ports
	return launch
}

// usualPort is the one that the service has when nothing moves it.
func (e *explorer) usualPort(port string) string {
	if e.app.InProcess != nil {
		return "8000"
	} else if fixed := e.launch.Ports[port]; fixed != 0 {
		return strconv.Itoa(fixed)
	}
	for _, s := range e.app.Settings {
		number := s.Default[strings.LastIndex(s.Default, ":")+1:]
		if n, _ := strconv.Atoi(number); n > 0 && slices.ContainsFunc(e.launch.Settings, func(set string) bool {
			return strings.HasPrefix(set, s.Name+"=") && strings.HasSuffix(set, port)
		}) {
			return number
		}
	}
	return map[string]string{scenario.Port: "8080", scenario.GRPCPort: "50051"}[port]
}

var (
	wantsServer = regexp.MustCompile(`(?i)connection refused|dial (tcp|unix)|no such host|network is unreachable|lookup `)
	logNoise    = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d[T ][\d:.]+Z? ?|"ts":[\d.]+,?|\x1b\[[\d;]*m|/tmp/service\d+|` +
		`,?"stack(trace)?":"[^"]*"|(?s:goroutine \d+ \[.*)`)
)

func (e *explorer) whyUnstarted(played scenario.Played) runs.Obstacle {
	const add, mostLines, longest = " add to the repository's entry in the fleet file:\n", 3, 600
	lines := strings.Split(strings.TrimSpace(logNoise.ReplaceAllString(played.Start.Log, "")), "\n")
	said := strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
	if said = strings.ToValidUTF8(said[:min(len(said), longest)], ""); said != "" {
		said = " It wrote:\n" + said
	}
	switch {
	case started(played) && played.Strayed != "":
		return runs.Obstacle{Reason: runs.ReasonSideEffects, Detail: "The service was not tested, since " + played.Strayed + "."}
	case e.app.UsesPostgres && len(e.app.Databases) == 0 && wantsServer.MatchString(played.Start.Log):
		return runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: fmt.Sprintf(
			"The service needs PostgreSQL, which the repository's tests do not have.%s\n"+
				"Its new tests will need one in CI too. To get them,%sservices: [postgres]", said, add)}
	case started(played), wantsServer.MatchString(played.Start.Log):
		return runs.Obstacle{Reason: runs.ReasonNeedsNetwork, Detail: fmt.Sprintf(
			"As it starts, the service tries to reach a server or a program that the sandbox lacks.%s\n"+
				"If that is PostgreSQL or Redis,%sservices: [postgres://USER@HOST:PORT/DATABASE, redis]", said, add)}
	}
	return runs.Obstacle{Reason: runs.ReasonDidNotStart, Detail: fmt.Sprintf(
		"The service did not start: %s.%s\nIf it needs a variable,%senv: {NAME: value}", played.Start.Failure, said, add)}
}
