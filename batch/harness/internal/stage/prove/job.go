package prove

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
)

// A job is one advisory on its way to an attempt. Until it has one, its deferral stands.
type job struct {
	env       *stage.Env
	pkg       *runs.Package
	exposure  runs.Exposure
	request   proof.Request
	direction string
	replayed  *runs.Attempt
	library   adapter.Library // nil if no attempt can be made
	key       string
	attempt   *runs.Attempt
	deferral  runs.Deferral
}

// newJob takes the roles from the advisory, and not from the order of the commits.
func newJob(env *stage.Env, p *runs.Package, exposure runs.Exposure) *job {
	j := &job{
		env: env, pkg: p, exposure: exposure, direction: runs.DirectionCandidate,
		request:  proof.Request{Advisory: exposure.Advisory, Ecosystem: p.Ecosystem, Vulnerable: exposure.Version},
		deferral: runs.Deferral{Advisory: exposure.ID, Reason: "The run had no time left for it, within its proof_budget and its deadline."},
	}
	switch {
	case exposure.Left && (p.Change == runs.ChangeBumped || advisory.Older(p.Ecosystem, exposure.Version, p.Version)):
		j.request.Upgraded, j.direction = p.Version, runs.DirectionUpgrade
	case p.Change == runs.ChangeDowngraded && !exposure.Left && !slices.Contains(p.OldAdvisories, exposure.ID):
		j.direction = runs.DirectionDowngrade
	}
	for _, original := range cmp.Or(env.Replayed, &runs.Run{}).Packages {
		if original.Folder == p.Folder {
			j.replayed = original.Attempt(exposure.ID)
		}
	}
	return j
}

// prepare does what takes no time: it settles a job that cannot be tried, and takes over an attempt that was made before.
func (j *job) prepare() error {
	library, err := j.env.Library(j.pkg)
	switch {
	case j.env.Replayed != nil && j.replayed == nil:
		return nil
	case err != nil:
	case j.exposure.Malicious:
		err = &adapter.BuildError{Output: "a release that is reported as malicious is not run"}
	case library == nil:
		err = &adapter.BuildError{Output: "this run cannot run the package's code"}
	case j.request.Vulnerable != j.pkg.Version && j.request.Upgraded == "":
		err = &adapter.BuildError{Output: "the head has a version from before the flaw, and no fix to prove"}
	}
	if err != nil {
		return j.settle(runs.Attempt{}, err)
	}
	j.library = library
	if j.key, err = j.request.Key(library.Toolchain(), j.env.Fixes, j.beside()); err != nil || j.env.Replayed != nil {
		return err
	}
	j.takeOver()
	if stored, found := j.env.Proofs.Stored(j.key); found && j.due() {
		j.attempt = &stored
	}
	return nil
}

// beside returns all advisories of the vulnerable version.
func (j *job) beside() []runs.Advisory {
	lookup := j.env.Run.Lookup
	if j.exposure.Left {
		lookup = cmp.Or(lookup.Base, &runs.Lookup{})
	}
	return slices.DeleteFunc(slices.Clone(lookup.Advisories), func(a runs.Advisory) bool { return !a.About(j.pkg.Item, j.exposure.Version) })
}

// takeOver reads the repository's earlier records, since the machine that made them may be another, or have lost its cache.
func (j *job) takeOver() {
	for _, p := range cmp.Or(j.env.Earlier, &runs.Run{}).Packages {
		if p.Package != j.pkg.Package || p.Ecosystem != j.pkg.Ecosystem {
			continue
		}
		if deferral := p.Deferral(j.exposure.ID); deferral != nil {
			j.deferral.Overruns = deferral.Overruns
		}
		// A model's tests lie in the folder of the run that asked for them.
		byModel := func(test runs.ProofTest) bool { return test.Kind == runs.KindModelTest }
		if a := p.Attempt(j.exposure.ID); a != nil && a.Key == j.key && !slices.ContainsFunc(a.Tests, byModel) {
			j.attempt = a
		}
	}
}

func (j *job) due() bool { return j.library != nil && (j.attempt == nil || proof.Stale(*j.attempt)) }

func (j *job) attempts() int {
	if j.attempt == nil {
		return 0
	}
	return 1
}

// rank puts first what a proof would draft as fixed, and then what the code reaches.
func (j *job) rank() int {
	switch {
	case j.direction == runs.DirectionUpgrade:
		return 0
	case j.exposure.Status == runs.VEXAffected:
		return 1
	}
	return 2
}

// settle keeps an attempt, or what stopped it. It returns an error that the library is not to blame for.
func (j *job) settle(attempt runs.Attempt, err error) error {
	reason, fatal := adapter.Fault(err)
	if reason != "" {
		attempt.Advisory, attempt.Vulnerable, attempt.Outcome, attempt.Tests = j.exposure.ID, j.request.Vulnerable, runs.NotProved, nil
		attempt.Basis = "The attempt stopped: " + strings.TrimSuffix(j.env.Redact(reason), ".") + "."
	}
	j.attempt = &attempt
	return fatal
}

// interrupt notes an attempt that the clock stopped. One that began late keeps its place in the queue.
func (j *job) interrupt(partial runs.Attempt, hadMostTime bool) {
	j.deferral.Reason, j.deferral.Sandbox = "It was begun, and the time for proofs ran out.", partial.Sandbox
	if hadMostTime {
		j.deferral.Overruns++
		j.deferral.Reason += " It had most of that time, so it may need a larger proof_budget."
	}
}
