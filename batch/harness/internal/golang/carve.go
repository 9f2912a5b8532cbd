package golang

import (
	"context"
	"fmt"
	"go/types"
	"path"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/carve"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/carving"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/record"
	"github.com/fleetproof/fleetproof/sandbox"
)

// Carve implements adapter.Carver, with the package's own tests and examples. They get no servers.
func (u *unit) Carve(ctx context.Context) (_ carve.Calls, inexact bool, _ error) {
	overlay, hasOwnTests := carving.Overlay(u.pkg, u.isCarved), false
	for _, file := range u.pkg.Tests {
		if printer.Printed(file.Path) {
			overlay[file.Path] = nil
		} else {
			hasOwnTests = true
		}
	}
	if !hasOwnTests {
		return nil, false, nil
	}
	for file, content := range sealed.Files(u.module.Path, sealed.Record) {
		overlay[path.Join(u.module.Dir, file)] = content
	}
	binary, err := u.workshop.BuildTests(ctx, u.module, u.dir, overlay)
	if err != nil {
		return nil, false, err
	}
	defer binary.Close()
	first, cut, err := u.watch(ctx, binary)
	if err != nil || len(first) == 0 {
		return nil, cut, err
	}
	again, _, err := u.watch(ctx, binary)
	return first.Steady(again, u.workshop.Environment().Offer().Secrets()), cut, err
}

// isCarved is true of the targets, and of all that may build their objects.
func (u *unit) isCarved(function *types.Func) bool {
	return function.Exported() || slices.ContainsFunc(u.functions, func(f api.Function) bool { return f.Object == function })
}

func (u *unit) watch(ctx context.Context, binary gotool.Binary) (_ carve.Calls, cut bool, _ error) {
	scratch, err := u.workshop.NewScratch()
	if err != nil {
		return nil, false, err
	}
	defer folder.Remove(scratch) //nolint:errcheck // what stays goes with the workspace
	exits, _, err := u.workshop.RunApart(ctx, binary, scratch, []gotool.Process{{
		Args: []string{"-test.short", "-test.parallel=1"}, Time: carve.Seconds * time.Second,
		Env: []string{fmt.Sprint(record.FileVariable, "=", sandbox.ScratchDir, "/", carve.File)},
	}})
	if err != nil {
		return nil, false, err
	}
	recorded, err := carve.ReadFolder(scratch)
	calls := carve.Calls{}
	for _, function := range u.functions {
		for _, row := range carving.Rows(function.Plan, recorded) {
			calls.Add(function.Symbol, row)
		}
	}
	return calls, exits[0].TimedOut, err
}
