package stage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/mutation"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// Reuse is what a run needs to take results from an earlier one, and to store its own.
type Reuse struct {
	// Earlier gives a package's stored results that may be reused, if their digests still hold.
	Earlier func(*runs.Package) unit.Store
	From    *runs.Origin // the run that they are taken from, if any
	Head    *unit.Tree
	Origin  runs.Origin // this run
}

// Work is what the stages have learnt of one package's units and suites. It ends up in units.json.
type Work struct {
	Sites        *mutation.Sites
	Earlier, Now unit.Store
	Base         adapter.Component // empty without one
	// The rest is from measuring the repository's own suites, and so is missing for a dependency.
	Verdicts *mutation.Verdicts
	Own      OwnTests
	HostOf   map[string]string // for a unit, the suite that its generated tests can run with
}

// OwnTests is what the records say of the repository's own tests.
type OwnTests struct {
	Baseline runs.Baseline
	Runs     map[string]runs.RunSummary
	Failing  []runs.FailingTest
	Gaps     []runs.Gap
	Covered  []mutation.Coverage
	// Unmeasured are the units that some suite might run more of than Covered says.
	Unmeasured []string
}

// WorkOn returns the same Work for a package in every stage.
func (e *Env) WorkOn(ctx context.Context, p *runs.Package, component adapter.Component) (*Work, error) {
	if work := e.work[p.Folder]; work != nil {
		return work, nil
	}
	// Adapters find a unit's mutants once, so this leaves List only their order.
	units := component.Units
	if e.Focus != nil {
		units = slices.DeleteFunc(slices.Clone(units), func(u adapter.Unit) bool { return !e.Focus.Reaches(u.Inputs()) })
	}
	err := Each(ctx, e.Workers, units, func(_ context.Context, u adapter.Unit) error {
		_, err := u.Mutants()
		_, fatal := adapter.Fault(err)
		return fatal
	})
	if err != nil {
		return nil, err
	}
	sites, err := mutation.List(units)
	if err == nil && e.Focus != nil {
		sites.Narrow(func(site *mutation.Site) bool { return e.Focus.Changed(site.File, site.Line) })
	}
	work := &Work{Sites: sites, Earlier: unit.NewStore(), Now: unit.NewStore(), HostOf: map[string]string{}}
	if p.FirstParty() {
		work.Earlier = e.Reuse.Earlier(p)
	}
	if e.work == nil {
		e.work = map[string]*Work{}
	}
	e.work[p.Folder] = work
	return work, err
}

// Key is that of a result which this run has computed.
func (e *Env) Key(inputs adapter.Inputs, reads []string, facts ...string) unit.Key {
	return unit.Key{Digest: e.Reuse.Head.Digest(inputs, reads, facts...), Reads: reads, Origin: e.Reuse.Origin}
}

// Reused reports whether an earlier run computed a result.
func (e *Env) Reused(key unit.Key) bool {
	return key.Digest != "" && key.Origin.RunID != e.Reuse.Origin.RunID
}

// SitesOf gives the mutants that a unit's generated tests face.
func (w *Work) SitesOf(u adapter.Unit) (sites []*mutation.Site) {
	for _, name := range adapter.Reached(u) {
		sites = append(sites, w.Sites.ByUnit[name]...)
	}
	return sites
}

// SymbolsOf names the behaviours that a unit's generated tests may be about.
func SymbolsOf(u adapter.Unit) (symbols []string) {
	for _, target := range u.Targets() {
		if !target.Property && !target.Private {
			symbols = append(symbols, target.Symbol)
		}
	}
	if service, serves := u.(adapter.Service); serves {
		for _, route := range service.Application().Routes {
			symbols = append(symbols, route.Symbol)
		}
	}
	return symbols
}

// Aims reports whether the search tries to kill a mutant.
func (e *Env) Aims(site *mutation.Site) bool {
	return site.Switch != 0 && (!site.Noticed() || e.Run.Record.Args.Keep == runs.KeepAll)
}

// Aimed gives those mutants of a unit.
func (e *Env) Aimed(work *Work, u adapter.Unit) []*mutation.Site {
	return slices.DeleteFunc(work.SitesOf(u), func(site *mutation.Site) bool { return !e.Aims(site) })
}

// UnitFacts are what a unit's generated tests depend on, beyond the adapter's inputs.
func (e *Env) UnitFacts(work *Work, u adapter.Unit) (facts []string) {
	for _, site := range e.Aimed(work, u) {
		facts = append(facts, site.ID)
	}
	return append(facts, work.HostOf[u.Name()])
}

// A store that is larger could not be read back.
const mostStoreBytes = 60 << 20

// WriteStore stores a package's results for later runs. Past the limit on files, those compute everything again.
func (e *Env) WriteStore(p *runs.Package, store unit.Store) error {
	data, err := json.Marshal(store)
	if err != nil || len(data) > mostStoreBytes || e.Run.Record.Args.Check { // a check's are only a part
		return err
	}
	return e.File(p.Path(runs.UnitsFile), data)
}

// Bug is the error for a panic, so that one repository does not end a batch even through a fault of ours.
func Bug(raised any) error { return fmt.Errorf("fleetproof has a bug, please report it: %v", raised) }

// Each starts do for all items in their order, with up to Workers of them at a time.
func Each[T any](ctx context.Context, workers int, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(workers, 1))
	for _, item := range items {
		group.Go(func() (err error) {
			defer func() {
				if raised := recover(); raised != nil {
					err = Bug(raised)
				}
			}()
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// Both does some work on the head and on the base, at once if there are workers for that.
func (e *Env) Both(ctx context.Context, head, base func(context.Context) error) error {
	return Each(ctx, e.Workers, []func(context.Context) error{head, base}, func(ctx context.Context, work func(context.Context) error) error {
		return work(ctx)
	})
}
