// Package environment gives a repository's own tests what its CI gives them, and still sealed:
// variables, servers, and the work of setup commands. It knows no language.
package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/infer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// An Environment is that of one commit. A nil one, and one that was not prepared, gives tests nothing.
type Environment struct {
	Source, Scratch string // host folders, as in a workspace
	Sandbox         sandbox.Sandbox
	Args            runs.Args
	Project         Project

	record     runs.Environment
	variables  []string
	services   []*service // those that work
	prepared   string     // the host folder of their data
	etc        string     // that of the files that name hosts and users
	filledBy   []string   // the paths that their data depends on
	migrations string     // the path of those that made its tables
	unready    bool
	users      sync.Map // the suites that have connected to a server, each with the server
	spares     spares
}

// A Project is the code that setup commands work on.
type Project interface {
	// Shell has the toolchains and dependencies of all its languages.
	Shell(ctx context.Context) (Shell, error)
	// Reload reads the source again, after files were added. It refuses if they change the dependencies.
	Reload(ctx context.Context) (refused bool, _ error)
}

// A Shell is what a setup command needs to use a toolchain.
type Shell struct {
	Mounts    []sandbox.Mount
	Path, Env []string
}

type service struct {
	kind    *server.Kind
	clients []server.Access
	from    string
	server.Installed
}

// Check says what is wrong with the settings for an environment, or returns nil.
func Check(args runs.Args) (err error) {
	for _, name := range slices.Sorted(maps.Keys(args.Env)) {
		err = cmp.Or(err, infer.Settable(name))
	}
	for _, text := range args.Services {
		_, wrong := server.Parse(text)
		err = cmp.Or(err, wrong)
	}
	if text := fmt.Sprint(args.Env, args.Setup); strings.ContainsRune(text, 0) || len(text) > infer.LongestVariables {
		return errors.New("variables and setup commands may have up to 96 KiB, and no zero byte")
	}
	return err
}

// Prepare infers what the settings do not give, makes the servers' data, and runs the setup.
// What fails for the repository's own reasons, or for want of a program, is a gap in the record.
func (e *Environment) Prepare(ctx context.Context) error {
	if err := Check(e.Args); err != nil {
		return err
	}
	needs := infer.From(os.DirFS(e.Source), cmp.Or(e.Args.Dir, "."))
	if e.Args.Env == nil || e.Args.Services == nil {
		e.record.Gaps = needs.Unread
	}
	if e.Args.Services == nil {
		e.record.Gaps = append(e.record.Gaps, needs.Lacking...)
	}
	if e.Args.Env != nil {
		clear(needs.Variables)
	}
	for name, value := range e.Args.Env {
		needs.Variables[name] = infer.Variable{Value: value}
	}
	if err := e.createServices(ctx, e.chooseServices(append(addressedBy(needs.Variables), needs.Services...))); err != nil {
		return err
	}
	if e.setVariables(needs.Variables); e.Args.Setup == nil {
		if err := e.migrate(ctx, needs.Migrations); err != nil || e.migrations != "" {
			return err
		}
		return e.runAlembic(ctx, needs.Alembic)
	}
	return e.setUp(ctx)
}

// Abandon records that the preparation was not begun or not finished.
func (e *Environment) Abandon(reason string) {
	e.services, e.filledBy = nil, nil
	for i := range e.record.Services {
		e.record.Services[i].Missing = true
	}
	e.fail("the environment of the repository's tests", reason)
}

func (e *Environment) fail(subject, reason string) {
	e.unready, e.record.Gaps = true, append(e.record.Gaps, runs.Gap{Subject: subject, Reason: reason})
}

// addressedBy returns the servers whose addresses some variables hold.
func addressedBy(variables map[string]infer.Variable) (addressed []infer.Service) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if access, isAddress := infer.ServiceIn(variables[name].Value); isAddress {
			addressed = append(addressed, infer.Service{Access: access, From: variables[name].From})
		}
	}
	return addressed
}

// setVariables leaves out an inferred address at which nothing would answer, so that the application's default holds.
func (e *Environment) setVariables(variables map[string]infer.Variable) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		v := variables[name]
		access, isAddress := infer.ServiceIn(v.Value)
		if isAddress && v.From != "" && !slices.ContainsFunc(e.services, func(s *service) bool { return s.kind == access.Kind }) {
			continue
		}
		e.variables = append(e.variables, name+"="+v.Value)
		e.record.Variables = append(e.record.Variables, runs.Provided{Name: name, From: v.From})
	}
}

// chooseServices has one server of each kind, which answers to every address that is known for that kind.
func (e *Environment) chooseServices(inferred []infer.Service) (chosen []*service) {
	var given []infer.Service
	for _, text := range e.Args.Services {
		access, _ := server.Parse(text) // it was checked
		given = append(given, infer.Service{Access: access})
	}
	var taken []int
	for _, kind := range server.Kinds {
		isOther := func(s infer.Service) bool {
			return s.Kind != kind || !s.Plain() || slices.Contains(taken, cmp.Or(s.Port, kind.Port))
		}
		own := slices.DeleteFunc(slices.Clone(given), isOther)
		if e.Args.Services != nil && len(own) == 0 {
			continue
		}
		own = append(own, slices.DeleteFunc(slices.Clone(inferred), isOther)...)
		if slices.ContainsFunc(own, func(s infer.Service) bool { return !s.Optional }) {
			s := &service{kind: kind, from: own[0].From}
			for _, one := range own {
				s.clients = append(s.clients, one.Access)
			}
			chosen, taken = append(chosen, s), append(taken, server.Ports(s.clients)...)
		}
	}
	return chosen
}

var hostName = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

func (s *service) hosts() []string {
	hosts := server.Distinct(append([]server.Access{{Host: "localhost"}}, s.clients...), func(a server.Access) string { return a.Host })
	return slices.DeleteFunc(hosts, func(host string) bool { return !hostName.MatchString(host) })
}

func (s *service) provided() runs.Provided {
	detail := fmt.Sprintf("at %s, port %s", strings.Join(s.hosts(), " or "),
		strings.ReplaceAll(strings.Trim(fmt.Sprint(server.Ports(s.clients)), "[]"), " ", " or "))
	if databases := s.databases(); len(databases) > 0 {
		detail += ", with the database " + strings.Join(databases, " and ")
	}
	return runs.Provided{Name: s.kind.Name, From: s.from, Version: s.Version, Detail: detail}
}

// databases is empty for a server that takes no SQL.
func (s *service) databases() []string {
	if s.kind.Apply == nil {
		return nil
	}
	return server.Distinct(s.clients, func(a server.Access) string { return cmp.Or(a.Database, a.User) })
}

// Record is nil if there is nothing to tell. earlier is setup that was done before the environment's own.
func (e *Environment) Record(earlier ...runs.Provided) *runs.Environment {
	r := e.record
	if r.Setup = slices.Concat(earlier, r.Setup); len(r.Variables)+len(r.Services)+len(r.Setup)+len(r.Gaps) == 0 {
		return nil
	}
	return &r
}

// Variables are for the processes of the repository's own tests, as NAME=value.
func (e *Environment) Variables() []string {
	if e == nil {
		return nil
	}
	return e.variables
}

// Unready reports whether a suite that read some paths may fail because a setup did.
// Migrations matter only to one that used a server.
func (e *Environment) Unready(reads []string) bool {
	onlyMigrations := e.Args.Setup == nil && len(e.filledBy) > 0
	return e.unready && (!onlyMigrations || slices.Contains(reads, e.filledBy[len(e.filledBy)-1]))
}

// Filled reports whether the servers have the tables of the commit's migrations.
func (e *Environment) Filled() bool { return !e.unready && len(e.filledBy) > 0 && e.Args.Setup == nil }

// Facts are all that results depend on, beyond the paths that Run returns.
func (e *Environment) Facts() string {
	var clients []string
	for _, s := range e.services {
		for _, client := range s.clients {
			client.Kind = nil
			clients = append(clients, fmt.Sprint(s.kind.Name, s.Version, client))
		}
	}
	return fmt.Sprintf("%q %q %v %t", e.variables, clients, e.record.Setup, e.unready)
}

// Outdated reports whether a server that a run wanted has been installed, removed or upgraded since.
func Outdated(ctx context.Context, record *runs.Environment) bool {
	return record != nil && slices.ContainsFunc(record.Services, func(was runs.Provided) bool {
		access, err := server.Parse(was.Name)
		return err != nil || access.Kind.Find(ctx).Version != was.Version
	})
}
