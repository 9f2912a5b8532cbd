package python

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/service"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// A test gets a database of its own only through an ORM. Code that connects by itself would use a developer's.
var ownConnection = regexp.MustCompile(
	`^(psycopg\w*\.(connect|pool\.|\w*Connection)|asyncpg\.(connect|create_pool)|databases\.Database|tortoise\.|peewee\.Postgres)`)

// findService starts the project's web application, if it has one. If that gives no routes, the gap says why.
func (own *ownPackage) findService(ctx context.Context) (_ *served, gaps []runs.Gap, err error) {
	d, env := own.described, own.workspace.Environment
	if own.isDependency || d.Manage == "" && len(d.Applications) == 0 {
		return nil, nil, nil
	}
	source, supplies := os.DirFS(own.workspace.Source), service.Supplies{Offer: env.Offer()}
	supplies.Variables = merged(supplies.Variables, d.Variables)
	found := service.Candidate{Framework: plan.Django, File: path.Join(own.dir, d.Manage), Arguments: [][]plan.FactoryArgument{nil}}
	if d.Manage == "" {
		project, _ := fs.Sub(source, own.dir) // the path is valid
		var why string
		if found, why = service.Choose(d.Applications, supplies.Variables, project); why != "" {
			return nil, []runs.Gap{{Subject: "the web application of " + own.name, Reason: why}}, nil
		}
	}
	s := &served{ownPackage: own}
	if s.noted, err = own.workshop.NewScratch(); err != nil {
		return nil, nil, err
	}
	s.app = &service.Application{Dir: path.Join(pytool.SourceInside, own.dir), Manage: d.Manage, Seal: s.seal, Service: plan.Service{
		Framework: found.Framework, App: found.Name, Factory: found.Factory, Packages: slices.Sorted(slices.Values(own.topNames())),
		SQLAlchemy: d.Manage == "" && slices.ContainsFunc(d.Imports, func(name string) bool {
			return strings.HasSuffix(name, "sqlalchemy") || name == "sqlmodel"
		}),
	}}
	if s.hasServers = !slices.ContainsFunc(d.CallSites, func(site runs.CallSite) bool { return ownConnection.MatchString(site.Symbol) }); s.hasServers {
		s.app.Ports = env.DatabasePorts()
	}
	var code strings.Builder
	for _, file := range own.modules {
		content, _ := fs.ReadFile(source, file) // the reader has said what is wrong with it
		code.Write(content)
	}
	supplies.Source = strings.ToLower(code.String())
	own.workspace.Progress("starting the web application of " + own.name)
	unstarted, err := s.app.Start(ctx, own.withTestModules(found.Arguments), supplies, own.needingApplication())
	if !s.hasServers {
		unstarted = runs.Obstacle{
			Reason: runs.ReasonNeedsNetwork,
			Detail: "The project connects to its database without SQLAlchemy or Django, so a test cannot get one of its own.",
		}
	}
	if s.routes = s.app.NameRoutes(found.File); err != nil || len(s.routes) == 0 {
		if unstarted.Reason != "" {
			gaps = []runs.Gap{{Subject: "the routes of " + found.File, Reason: unstarted.Detail}}
		}
		return nil, gaps, err
	}
	var blocks []adapter.Block
	for _, block := range d.Blocks {
		if block.Switch != 0 {
			blocks = append(blocks, block.Block)
		}
	}
	s.searched = s.app.ForSearch(d.Clues, blocks, unstarted)
	s.searched.Offer, s.searched.ExampleBodies = supplies.Offer, d.Bodies
	return s, nil, nil
}

func merged(earlier, later map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, earlier)
	maps.Copy(all, later)
	return all
}

// withTestModules turns the files of tests that hold a factory's arguments into modules.
func (own *ownPackage) withTestModules(ways [][]plan.FactoryArgument) [][]plan.FactoryArgument {
	for _, way := range ways {
		for i, argument := range way {
			if file, isFile := strings.CutSuffix(argument.Name.Module, ".py"); isFile {
				way[i].Name.Module = strings.ReplaceAll(strings.TrimSuffix(within(own.dir, file), "/__init__"), "/", ".")
			}
		}
	}
	return slices.DeleteFunc(ways, func(way []plan.FactoryArgument) bool {
		return slices.ContainsFunc(way, func(a plan.FactoryArgument) bool { return a.Name.Path != "" && !moduleName.MatchString(a.Name.Module) })
	})
}

// needingApplication names the functions that a test can call only once the application runs.
func (own *ownPackage) needingApplication() (names []service.Wanted) {
	for _, b := range own.described.Behaviours {
		if b.Callable.Path != "" && (b.Plan == nil || b.NeedsApplication || own.unimportable[b.Callable.Module].Reason != "") {
			names = append(names, b.Callable)
		}
	}
	return names
}

func (s *served) seal(ctx context.Context, name string, request, response any, limit time.Duration, more ...service.Option) error {
	c := s.command(name, s.workspace.Source, limit, request)
	c.Mounts = append(c.Mounts, sandbox.Mount{Host: s.noted, Inside: "/noted", Writable: true})
	for _, option := range more {
		c.Scratch, c.Mounts = option.Scratch, append(c.Mounts, sandbox.Mount{Host: option.Scripts, Inside: "/scripts"})
	}
	remove, err := s.makeWritable(&c)
	if err != nil {
		return err
	}
	defer remove()
	s.giveEnvironment(&c)
	_, err = s.workshop.Sealed(ctx, c, response)
	return err
}

// giveEnvironment gives variables only to Django. The tests of any other set those that they need.
func (s *served) giveEnvironment(c *pytool.Command) {
	if c.Read, c.OnlyServers = func([]string) {}, s.app.Framework != plan.Django; s.hasServers {
		c.Environment = s.workspace.Environment
	}
}

// adopt makes the routes behaviours in the place of their handlers.
func (s *served) adopt(d *description, api *runs.API) {
	api.Routes = s.routes
	d.Behaviours = slices.DeleteFunc(d.Behaviours, func(b behaviour) bool {
		return slices.ContainsFunc(s.app.Routes, func(r service.Route) bool { return r.Handler == b.Symbol && !r.IsClass })
	})
	for _, r := range s.routes {
		api.Behaviours = append(api.Behaviours, runs.Behaviour{Symbol: r.Symbol, Kind: runs.KindRoute, File: r.File, Line: r.Line})
	}
}

// loads reports whether a module works once the application has started.
func (s *served) loads(module string) bool {
	return s != nil && s.searched.InProcess.Unstarted.Reason == "" && slices.Contains(s.app.Modules, module)
}

func (s *served) Inputs() adapter.Inputs {
	in := ownSuite{ownPackage: s.ownPackage}.Inputs()
	described, _ := json.Marshal([]any{s.searched, s.app.Service, s.testFile, s.placement()}) // it is plain data
	return sortedInputs(in.Paths, append(in.Facts, "application "+runs.Digest(described), fmt.Sprint("ports ", s.app.Ports)))
}
