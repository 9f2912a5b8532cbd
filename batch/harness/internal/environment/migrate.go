package environment

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/infer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

const migrationsInside = "/migrations"

func (s *service) isDatabase() bool { return s.kind.Apply != nil }

// migrate applies the migrations in order, until some fail.
func (e *Environment) migrate(ctx context.Context, all []infer.Migrations) error {
	i := slices.IndexFunc(e.services, (*service).isDatabase)
	if i < 0 {
		return nil
	}
	for _, m := range all {
		if !e.unready {
			failure, err := e.apply(ctx, e.services[i], m)
			if err != nil {
				return err
			} else if failure != "" {
				e.fail("the migrations in "+m.Path, failure+"\nTo make the tables in another way, add to the "+
					"repository's entry in the fleet file, with your own command:\nsetup: [psql -f schema.sql]")
			}
		}
		if !e.unready && (!m.Initial || e.migrations == "") {
			e.migrations = m.Path
		}
		e.filledBy = append(e.filledBy, m.Path, m.Path+"/...")
		e.record.Setup = append(e.record.Setup, runs.Provided{
			Name: "migrations", From: m.Path, Detail: "the last is " + m.Files[len(m.Files)-1].Name, Missing: e.unready,
		})
	}
	return nil
}

// runAlembic brings the database to the last revision, with the repository's own settings for that.
func (e *Environment) runAlembic(ctx context.Context, settings string) error {
	if settings == "" || e.unready || !slices.ContainsFunc(e.services, (*service).isDatabase) {
		return nil
	}
	spec, copied, err := e.shell(ctx)
	if err != nil {
		return err
	}
	defer folder.Remove(copied) //nolint:errcheck // what stays goes with the workspace
	const command = "python -m alembic upgrade head"
	spec.Command, spec.Dir = []string{"/bin/sh", "-ec", command}, path.Join(sourceInside, path.Dir(settings))
	failure, err := e.step(ctx, spec, e.services)
	if failure != "" {
		e.fail("the migrations of "+settings, failure+"\nTo make the tables in another way, add to the "+
			"repository's entry in the fleet file, with your own command:\nsetup: ["+command+"]")
	}
	e.filledBy = append(e.filledBy, path.Dir(settings)+"/...")
	e.record.Setup = append(e.record.Setup, runs.Provided{Name: "migrations", From: settings, Detail: command, Missing: failure != ""})
	return err
}

// apply fills every database that is known by name.
func (e *Environment) apply(ctx context.Context, s *service, m infer.Migrations) (failure string, err error) {
	files, names, databases := map[string][]byte{}, []string{}, s.databases()
	for _, file := range m.Files {
		files[file.Name], names = []byte(s.withoutWhatExists(file.SQL)), append(names, path.Join(migrationsInside, file.Name))
	}
	dir, err := folder.New(e.Scratch)
	if err == nil {
		err = folder.Edit(dir, files)
	}
	if m.Initial || len(databases) == 0 {
		databases = []string{s.clients[len(s.clients)-1].Database} // the container's comes last
	}
	for i := 0; i < len(databases) && err == nil && failure == ""; i++ {
		client := s.clients[0]
		client.Database = databases[i]
		failure, err = e.step(ctx, sandbox.Spec{
			Command: s.kind.Apply(s.Installed, names), Env: s.kind.Variables(client),
			Mounts: []sandbox.Mount{{Host: dir, Inside: migrationsInside}},
		}, []*service{s})
	}
	return failure, err
}

var creation = regexp.MustCompile(`(?im)^[ \t]*create\s+(database|user|role)\s+"?([\w-]+)[^;\n]*;`)

// withoutWhatExists drops the statements that would make a user or a database which the server was given already.
func (s *service) withoutWhatExists(sql string) string {
	return creation.ReplaceAllStringFunc(sql, func(statement string) string {
		found := creation.FindStringSubmatch(statement)
		existing := server.Distinct(s.clients, func(a server.Access) string { return a.User })
		if strings.EqualFold(found[1], "database") {
			existing = s.databases()
		}
		if slices.Contains(existing, found[2]) {
			return ""
		}
		return statement
	})
}
