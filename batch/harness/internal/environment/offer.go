package environment

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/infer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
)

// Offer is what a service can be started with.
func (e *Environment) Offer() scenario.Offer {
	if e == nil {
		return scenario.Offer{}
	}
	offer := scenario.Offer{Variables: map[string]string{}, Databases: e.databases()}
	offer.Samples, offer.Committed = infer.Samples(os.DirFS(e.Source), cmp.Or(e.Args.Dir, "."))
	for _, variable := range e.variables {
		name, value, _ := strings.Cut(variable, "=")
		offer.Variables[name] = value
	}
	return offer
}

// DatabasePorts are those on which its PostgreSQL answers.
func (e *Environment) DatabasePorts() (ports []int) {
	for _, s := range cmp.Or(e, &Environment{}).services {
		if s.isDatabase() {
			ports = append(ports, server.Ports(s.clients)...)
		}
	}
	return ports
}

// databases are the ways in which a generated test can get a database of its own on the server that the repository's
// tests use, the likeliest first.
func (e *Environment) databases() []scenario.Postgres {
	i := slices.IndexFunc(e.services, (*service).isDatabase)
	if i < 0 {
		return nil
	}
	s := e.services[i]
	client := s.clients[max(slices.IndexFunc(s.clients, func(a server.Access) bool { return a.Database+a.User != "" }), 0)]
	user := cmp.Or(client.User, s.kind.Name)
	address := url.URL{
		Scheme: s.kind.Name, User: url.UserPassword(user, cmp.Or(client.Password, user)), RawQuery: "sslmode=disable",
		Host: fmt.Sprint("127.0.0.1:", cmp.Or(client.Port, s.kind.Port)), Path: cmp.Or(client.Database, user),
	}
	empty := scenario.Postgres{URL: address.String()}
	for _, variable := range e.variables {
		name, value, _ := strings.Cut(variable, "=")
		if access, isAddress := infer.ServiceIn(value); isAddress && access.Kind == s.kind && strings.HasPrefix(value, s.kind.Name) {
			empty.Variable = cmp.Or(empty.Variable, name)
		}
	}
	migrated, copied := empty, empty
	migrations := cmp.Or(e.migrations, infer.Tables(os.DirFS(e.Source), cmp.Or(e.Args.Dir, ".")))
	migrated.Migrations, copied.Copy = migrations, true
	if path.Ext(migrations) != ".sql" {
		migrated.Migrations += "/*.sql"
	}
	switch {
	case len(e.Args.Setup) > 0:
		return []scenario.Postgres{copied, empty}
	case migrations != "":
		return []scenario.Postgres{migrated, empty}
	}
	return []scenario.Postgres{empty}
}
