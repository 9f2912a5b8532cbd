package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/survey"
	"github.com/fleetproof/fleetproof/runs"
)

// Old pins often have wheels only for an old Python, and each interpreter that is tried costs a resolution.
const mostInterpreters = 3

func (p *project) Resolve(ctx context.Context) (adapter.Inventory, error) {
	root, err := os.OpenRoot(p.workspace.Source)
	if err != nil {
		return adapter.Inventory{}, err
	}
	defer root.Close()
	files, err := dependencyFiles(os.DirFS(p.workspace.Source), p.workspace.Dir)
	if err != nil {
		return adapter.Inventory{}, err
	}
	var dirs []string
	for _, own := range p.packages {
		dirs = append(dirs, own.dir)
	}
	s := survey.New(ctx, p.workspace, depfile.NewReader(root.FS(), dirs...))
	for _, own := range p.packages {
		own.name = cmp.Or(s.Reader.Name(own.dir), strings.Trim(path.Base(own.dir), "."), own.workspace.Name)
		s.Tests(own.dir, own.name)
	}
	var untested []runs.Gap
	for _, own := range p.packages {
		note := func(cause error) { untested = append(untested, fault.Gap(own.name, cause)) }
		own.problem = own.prepare(ctx, s, note)
		if _, fatal := adapter.Fault(own.problem); fatal != nil {
			return adapter.Inventory{}, fatal
		} else if own.problem != nil {
			note(own.problem)
		}
	}
	inventory, err := s.Finish(ctx, files)
	inventory.Untested = untested
	if moves := p.workspace.Upgrade.In(survey.Database); err == nil && len(moves) > 0 {
		err = p.upgrade(ctx, s.Reader, &inventory, moves)
	}
	return inventory, err
}

// prepare gives a project an interpreter and an environment. note takes what will hamper its tests.
func (own *ownPackage) prepare(ctx context.Context, s *survey.Survey, note func(error)) error {
	fitting, err := s.Interpreters.Fitting(s.Reader.Python(own.dir))
	if err != nil {
		s.Unbuilt(own.dir, err)
		return err
	}
	if own.workshop, err = pytool.NewWorkshop(fitting[0], own.workspace); err != nil {
		return err
	}
	if err := own.buildItself(ctx, s, note); err != nil {
		return err
	}
	err = own.install(ctx, s, note)
	others := slices.DeleteFunc(slices.Clone(fitting[1:]), func(i pytool.Interpreter) bool {
		return !i.Precedes(fitting[0])
	})
	for _, interpreter := range others[:min(len(others), mostInterpreters-1)] {
		if _, noWheel := errors.AsType[pytool.NoWheelError](err); !noWheel {
			break
		}
		if own.workshop, err = pytool.NewWorkshop(interpreter, own.workspace); err == nil {
			err = own.install(ctx, s, note)
		}
	}
	return err
}

func (own *ownPackage) buildItself(ctx context.Context, s *survey.Survey, note func(error)) (err error) {
	backend := s.Reader.Backend(own.dir)
	if own.metadata, err = own.workshop.NewScratch(); err != nil || backend == nil {
		return err
	}
	own.installable = true
	required, err := own.build(ctx, *backend)
	if _, fatal := adapter.Fault(err); fatal != nil {
		return fatal
	} else if err != nil {
		s.Unbuilt(own.dir, fmt.Errorf("it does not build: %w", err))
		note(fmt.Errorf("it does not build, so its tests lack its metadata and the files that a build makes: %w", err))
		return nil // the fault is the project's, and is noted
	}
	for _, f := range s.Reader.Manifests(own.dir) {
		if f.Computed {
			f.Built(required)
		}
	}
	return nil
}
