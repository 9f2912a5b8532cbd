package service

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	startTime = 3 * time.Minute
	// Each start takes some seconds, and adds at least one setting or tries another way to call the factory.
	mostStarts = 10
)

// An Application is one that has been found, and what is known of starting it.
type Application struct {
	plan.Service
	Dir, Manage string
	Settings    []string // as NAME=value
	Ports       []int    // of the servers that it gets
	// Seal runs a command of the package serving beside those servers, on a copy of the repository.
	Seal func(ctx context.Context, command string, request, response any, limit time.Duration, more ...Option) error
	Described
	madeUp []string // the settings that nothing in the repository gives, as entries of env
}

// An Option is a host folder that a command gets.
type Option struct{ Scratch, Scripts string }

// Described mirrors serving/describe.py. It comes from the project's own process, and so none of it is trusted.
type Described struct {
	Routes  []Route
	Forms   map[string]*scenario.Shape
	Logins  map[string]string
	Modules []string // the project's that it has imported
	CSRF    bool
	// Failure says why it did not start, Reached names a server that it lacked, and Log has the errors that it logged.
	Failure, Reached, Log string
}

// A Route mirrors serving/routes.py.
type Route struct {
	runs.Route
	Template string
	IsClass  bool
	Clue     *scenario.Clue
}

// Wanted mirrors reading/clues.py.
type Wanted struct {
	Module string          `json:"module"`
	Path   string          `json:"path"`
	Shapes json.RawMessage `json:"shapes"`
}

// launch mirrors serving/launch.py.
type launch struct {
	Dir       string   `json:"dir"`
	Framework string   `json:"framework"`
	Manage    string   `json:"manage"`
	Packages  []string `json:"packages"`
	Helper    string   `json:"helper"`
	Source    string   `json:"source"`
}

func (a *Application) launch() launch {
	script := printer.Played(a.Service, scenario.Script{Launch: scenario.Launch{Settings: a.Settings}})
	return launch{a.Dir, a.Framework, a.Manage, a.Packages, a.Helper(), script.Source}
}

// Helper is the text of the module that its tests import.
func (a *Application) Helper() string {
	if a.SQLAlchemy {
		return sealed.Helper(a.Framework, "sqlalchemy")
	}
	return sealed.Helper(a.Framework)
}

// Supplies are where settings can come from.
type Supplies struct {
	scenario.Offer
	Source string // all of the project's code, in lower case
}

// names reports whether the code may read a variable, also as a field of settings that have a prefix.
func (s Supplies) names(variable string) bool {
	_, field, _ := strings.Cut(strings.ToLower(variable), "_")
	return strings.Contains(s.Source, strings.ToLower(variable)) || strings.HasPrefix(variable, "FLASK_") ||
		strings.Contains(s.Source, "env_prefix") && field != "" && strings.Contains(s.Source, field)
}

// Start tries the settings of the repository's tests, and then adds those of its samples that a failure asks for.
// wanted are the functions to describe. The obstacle is set if it never starts; the error is not the project's fault.
func (a *Application) Start(ctx context.Context, ways [][]plan.FactoryArgument, supplies Supplies, wanted []Wanted) (runs.Obstacle, error) {
	spare, given := supplies.Publishable(), map[string]string{}
	for name, value := range supplies.Variables {
		if value != supplies.Samples[name] {
			given[name] = value
		} else if spare[name] != scenario.TestSecret {
			spare[name] = value
		}
	}
	maps.DeleteFunc(spare, func(name, _ string) bool { return given[name] != "" || !supplies.names(name) })
	var first Described
	for attempt := 0; attempt < mostStarts && len(ways) > 0; attempt++ {
		a.Arguments, a.Settings = ways[0], nil
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if supplies.names(name) && a.Framework != plan.Django { // its runner reads the settings before any test's file
				a.Settings = append(a.Settings, name+"="+given[name])
			}
		}
		if err := a.describe(ctx, wanted); err != nil || a.Failure+a.Reached == "" {
			return runs.Obstacle{}, err
		}
		asked := slices.DeleteFunc(slices.Sorted(maps.Keys(spare)), func(name string) bool {
			return !strings.Contains(strings.ToUpper(a.Failure), name)
		})
		for _, name := range missingIn(a.Failure) {
			if value := supplies.ofDatabase(name); value != "" && given[name] == "" && !slices.Contains(asked, name) {
				spare[name], asked, a.madeUp = value, append(asked, name), append(a.madeUp, name+": "+strconv.Quote(value))
			}
		}
		if first.Failure+first.Reached == "" || len(asked) > 0 || len(a.Routes) > 0 || attempt > 0 && len(a.Settings) > 0 && len(spare) > 0 {
			first = a.Described
		}
		switch {
		case a.Framework == plan.Django:
			ways = nil
		case strings.Contains(a.Failure, "already exists") && !a.OwnTables:
			a.OwnTables = true
		case len(asked) > 0:
			for _, name := range asked {
				given[name] = spare[name]
				delete(spare, name)
			}
		case len(spare) > 0:
			maps.Copy(given, spare)
			clear(spare)
		default:
			ways = ways[1:]
		}
	}
	a.Described = first
	return a.whyUnstarted(supplies), nil
}

func (a *Application) describe(ctx context.Context, wanted []Wanted) error {
	request := struct {
		Launch    launch   `json:"launch"`
		Functions []Wanted `json:"functions"`
		Ports     []int    `json:"ports"`
	}{a.launch(), wanted, a.Ports}
	var response struct {
		Described
		Models    []plan.Model
		Functions []plan.Function
	}
	reason, fatal := adapter.Fault(a.Seal(ctx, "serving.describe", request, &response, startTime))
	if a.Described, a.Models, a.Functions = response.Described, response.Models, response.Functions; reason != "" {
		a.Described = Described{Failure: reason}
	}
	a.dropUnsound()
	return fatal
}
