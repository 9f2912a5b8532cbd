package environment

import (
	"context"
	"path"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/keeper"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

func (e *Environment) createServices(ctx context.Context, wanted []*service) (err error) {
	if len(wanted)+len(e.Args.Setup) == 0 {
		return nil
	}
	if e.prepared, err = folder.New(e.Scratch); err != nil {
		return err
	}
	if err := e.writeEtc(wanted); err != nil {
		return err
	}
	for _, s := range wanted {
		failure := "it is not installed on this machine; " + s.kind.Install +
			". If the tests do not need it, add to the repository's entry in the fleet file:\nservices: []"
		if s.Installed = s.kind.Find(ctx); s.Version != "" {
			if failure, err = e.create(ctx, s); err != nil {
				return err
			}
		}
		provided := s.provided()
		if provided.Missing = failure != ""; provided.Missing {
			e.record.Gaps = append(e.record.Gaps, runs.Gap{Subject: "the service " + s.kind.Name, Reason: failure})
		} else {
			e.services = append(e.services, s)
		}
		e.record.Services = append(e.record.Services, provided)
	}
	return nil
}

// create also starts the server once, so that one which cannot start is told here and not by every test.
func (e *Environment) create(ctx context.Context, s *service) (failure string, err error) {
	create := sandbox.Spec{Command: s.kind.Create(s.Installed, path.Join(keeper.Prepared, s.kind.Name)), Mounts: s.Mounts}
	if failure, err = e.step(ctx, create, nil); failure == "" && err == nil {
		fill := sandbox.Spec{Command: s.kind.Fill(s.Installed, s.clients), Env: s.kind.Variables(s.clients[0])}
		failure, err = e.step(ctx, fill, []*service{s})
	}
	if failure != "" {
		failure = "it could not be made ready: " + failure
	}
	return failure, err
}

// clientVariables point the servers' own programs at them.
func (e *Environment) clientVariables() (variables, programs []string) {
	for _, s := range e.services {
		client := s.clients[0]
		if i := slices.IndexFunc(s.clients, func(a server.Access) bool { return a.Database+a.User != "" }); i >= 0 {
			client = s.clients[i]
		}
		variables, programs = append(variables, s.kind.Variables(client)...), append(programs, path.Dir(s.Program))
	}
	return variables, programs
}
