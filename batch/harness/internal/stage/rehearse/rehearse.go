// Package rehearse tries the upgrades that would close a repository's advisories, each on a private copy of the commit.
package rehearse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/unit"
	"github.com/fleetproof/fleetproof/runs"
)

// Options are what rehearsals need beyond a stage's view of the run.
type Options struct {
	Budget time.Duration
	// Copy opens the commit anew. Its project makes the upgrade when it is resolved.
	Copy func(context.Context, adapter.Upgrade) (*Copy, error)
	// Earlier are rehearsals of the same commit with the same settings, and EarlierLog is what their failing tests printed.
	Earlier    runs.Upgrades
	EarlierLog string
}

// A Copy is the commit in a folder of its own.
type Copy struct {
	Project     adapter.Project
	Environment *environment.Environment
	// Tree gives the digests of its files and settings. It may be called once the environment has been prepared.
	Tree      func() *unit.Tree
	Remove    func()
	upgrade   adapter.Upgrade
	inventory adapter.Inventory
}

type rehearser struct {
	Options
	env       *stage.Env
	record    runs.Upgrades
	log       string
	baselines map[string]*baseline // by ecosystem
	generated map[group][]adapter.File
	stored    map[string]*unit.Rehearsed // by earlier runs and by this one
	ended     map[flaw]bool              // by an upgrade that works
	current   *runs.Rehearsal            // the first that this run makes itself, until it ends
	made      int
}

// Unfinished reports whether a run with this budget would get further than the one that left a record.
func Unfinished(record *runs.Upgrades, budget time.Duration) bool {
	return record != nil && budget > 0 && (record.Unfinished != "" ||
		budget.Seconds() > record.BudgetSeconds && slices.ContainsFunc(record.Rehearsals, func(r runs.Rehearsal) bool { return r.Overran }))
}

// Run rehearses upgrades until its budget ends. It writes no record if no advisory has an upgrade that could be tried.
func Run(ctx context.Context, env *stage.Env, options Options) error {
	candidates := fixable(env.Run)
	if len(candidates) == 0 {
		return nil
	}
	r := &rehearser{Options: options, env: env, log: options.EarlierLog, baselines: map[string]*baseline{}, ended: map[flaw]bool{}}
	r.record = runs.Upgrades{BudgetSeconds: options.Budget.Seconds(), Rehearsals: []runs.Rehearsal{}}
	r.stored = env.Reuse.Earlier(storeOwner).Rehearsed
	ctx, sandboxes := stage.Tallied(ctx)
	clock := env.Clock.AtMost(options.Budget)
	inTime, err := env.Within(ctx, clock, func(ctx context.Context) error { return r.work(ctx, candidates) })
	if reason, _ := adapter.Fault(err); reason != "" && fault.IsPassing(err) {
		r.record.Unfinished = "A download failed: " + env.Redact(reason)
	} else if err != nil {
		return err
	} else if !inTime {
		r.noteLate(clock != env.Clock)
	}
	if r.record.Sandbox = sandboxes.Take(); r.log != "" {
		if err := env.File(runs.UpgradesLogFile, []byte(env.Redact(r.log))); err != nil {
			return err
		}
	}
	return errors.Join(env.WriteStore(storeOwner, unit.Store{Rehearsed: r.stored}), env.JSON(runs.UpgradesFile, r.record))
}

// noteLate gives up a rehearsal that had the whole budget to itself, or it would keep all others waiting for ever.
func (r *rehearser) noteLate(hadBudget bool) {
	r.record.Unfinished = "The run had no time left for them, within its upgrade_budget and its deadline."
	if hadBudget && r.made == 0 && r.current != nil {
		r.record.Rehearsals = append(r.record.Rehearsals, runs.Rehearsal{
			Ecosystem: r.current.Ecosystem, Asked: r.current.Asked, At: r.current.At, Verdict: runs.UpgradeNotTried, Overran: true,
			Reason: fmt.Sprintf("it did not end within the upgrade_budget of %s", r.Budget),
		})
	}
}

func (r *rehearser) work(ctx context.Context, candidates []candidate) error {
	candidates, err := r.plan(ctx, candidates)
	if err != nil {
		return err
	}
	var ecosystems []string
	working := map[string][]runs.Rehearsal{}
	for _, c := range candidates {
		if !slices.ContainsFunc(c.flaws, func(x runs.Exposure) bool { return !r.ended[flaw{x.ID, x.Package, x.Version}] }) {
			continue
		}
		record, err := r.rehearse(ctx, c.upgrade(), c.flaws)
		if err != nil {
			return err
		}
		if ecosystem := c.item.Ecosystem; record.Verdict.Works() {
			if working[ecosystem] = append(working[ecosystem], record); len(working[ecosystem]) == 2 {
				ecosystems = append(ecosystems, ecosystem)
			}
		}
	}
	for _, ecosystem := range ecosystems {
		if _, err := r.rehearse(ctx, together(working[ecosystem]), nil); err != nil {
			return err
		}
	}
	return nil
}

// rehearse records one upgrade, unless this run has done so already. aims are the flaws that it is meant to end.
func (r *rehearser) rehearse(ctx context.Context, upgrade adapter.Upgrade, aims []runs.Exposure) (runs.Rehearsal, error) {
	same := func(was runs.Rehearsal) bool {
		return was.Ecosystem == upgrade.Ecosystem && slices.Equal(was.Asked, upgrade.Moves)
	}
	if slices.ContainsFunc(r.record.Rehearsals, same) {
		return runs.Rehearsal{}, nil
	}
	record := runs.Rehearsal{Ecosystem: upgrade.Ecosystem, Asked: upgrade.Moves, At: stage.Now()}
	i := slices.IndexFunc(r.Earlier.Rehearsals, same)
	if i >= 0 && (!r.Earlier.Rehearsals[i].Overran || r.Budget.Seconds() <= r.Earlier.BudgetSeconds) {
		record = r.Earlier.Rehearsals[i]
	} else {
		r.current = &record
		// Work that the clock has cut short looks like code that does not compile.
		if err := errors.Join(r.perform(ctx, upgrade, &record), ctx.Err()); err != nil {
			return record, err
		}
		r.made, record.Reason = r.made+1, r.env.Redact(record.Reason)
	}
	// The advisories may have changed since an earlier rehearsal.
	e, err := r.effectOf(ctx, upgrade.Ecosystem, record.Moved)
	if err != nil {
		return record, err
	}
	if record.Closes, record.Gains = e.closes, e.gains; len(record.Moved) == 0 {
		for _, x := range aims {
			record.Closes = append(record.Closes, x.ID)
		}
	}
	if e.malicious != nil {
		record.Verdict, record.Reason = runs.UpgradeNotTried, reportedMalicious(*e.malicious)
	}
	for _, f := range e.ends {
		r.ended[f] = r.ended[f] || record.Verdict.Works()
	}
	r.record.Rehearsals = append(r.record.Rehearsals, record)
	return record, nil
}

func reportedMalicious(a runs.Advisory) string {
	return fmt.Sprintf("%s reports %s %s as malicious", a.ID, a.Package, a.Version)
}

func subjectOf(moves []runs.Move) string {
	if len(moves) > 1 {
		return "all upgrades together"
	}
	return "upgrading " + moves[0].Package + " to " + moves[0].To
}

// perform fills in what a rehearsal shows. No copy's code runs while a package of its ecosystem is reported as malicious.
func (r *rehearser) perform(ctx context.Context, upgrade adapter.Upgrade, record *runs.Rehearsal) error {
	untried := func(reason string) error {
		record.Verdict, record.Reason = runs.UpgradeNotTried, reason
		return nil
	}
	advisories := r.env.Run.Lookup.Advisories
	if i := slices.IndexFunc(advisories, func(a runs.Advisory) bool { return a.Malicious }); i >= 0 {
		return untried(reportedMalicious(advisories[i]))
	}
	before, err := r.baselineFor(ctx, upgrade.Ecosystem)
	if err != nil {
		return err
	} else if before.built == 0 {
		return untried("the code does not build here without the upgrade either")
	}
	r.env.Progress(subjectOf(upgrade.Moves))
	c, err := r.resolved(ctx, upgrade)
	if err != nil {
		return err
	}
	defer c.Remove()
	done := c.inventory.Upgraded
	if record.Command, record.Edit = done.Command, done.Edit; done.Unable != nil {
		return untried(done.Unable.Error())
	}
	if refused := refusal(before.inventory, c.inventory); refused != "" {
		record.Verdict, record.Reason = runs.UpgradeUnresolved, refused
		return nil
	}
	if record.Moved = movesBetween(upgrade.Ecosystem, before.inventory.Items, c.inventory.Items); len(record.Moved) == 0 {
		return untried("it changed no version, as when the package is replaced or no tested project installs it")
	}
	if e, err := r.effectOf(ctx, upgrade.Ecosystem, record.Moved); err != nil || e.malicious != nil {
		return err
	}
	return r.judge(ctx, c, before, record)
}

// refusal is why an upgraded copy's dependencies are not all known, where those of the baseline are.
func refusal(before, after adapter.Inventory) string {
	if after.Upgraded.Refused != nil {
		return after.Upgraded.Refused.Error()
	}
	for _, gap := range after.Gaps {
		if !slices.ContainsFunc(before.Gaps, func(known runs.Gap) bool { return known.Subject == gap.Subject }) {
			return gap.Subject + ": " + strings.TrimSpace(gap.Reason)
		}
	}
	return ""
}

func passingFault(inventory adapter.Inventory) error {
	if refused := inventory.Upgraded.Refused; fault.IsNoRoom(refused) || fault.IsPassing(refused) {
		return adapter.FailedDownload(refused)
	}
	for _, gap := range slices.Concat(inventory.Gaps, inventory.Untested) {
		if gap.Passing {
			return adapter.FailedDownload(fault.Passing(errors.New(gap.Reason)))
		}
	}
	return nil
}
