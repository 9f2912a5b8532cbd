package harness

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fleetproof/fleetproof/batch/internal/wallclock"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Past finds the stored runs that a night may build on: those that a batch made, that verify, and that are not dated in the future.
type Past struct {
	root   string
	policy evidence.Policy
}

// Past reads the runs under root. If the configuration names trusted signers, only their runs and its own key's verify.
func (c Config) Past(root string) (Past, error) {
	policy, err := c.Policy()
	if err != nil || policy.Empty() {
		return Past{root, policy}, err
	}
	if c, err = c.withDefaults(); err != nil {
		return Past{}, err
	}
	// A machine that only coordinates has no key, and gets none here.
	if _, missing := os.Stat(c.SigningKey); missing == nil && c.Keyless == (evidence.Keyless{}) {
		if _, withOwn, err := c.openKeys(); err == nil {
			policy = withOwn
		}
	}
	return Past{root, policy}, nil
}

// Policy returns whom it trusts.
func (p Past) Policy() evidence.Policy { return p.policy }

// Newest returns the latest such run that is wanted, under the first of a repository's names that has one. Its Dir is empty if there is none.
func (p Past) Newest(wanted func(runs.Stub) bool, names ...string) runs.Stub {
	for _, name := range names {
		for stub := range p.byBatches(name) {
			if wanted(stub) && p.verifies(stub) {
				return stub
			}
		}
	}
	return runs.Stub{}
}

func (p Past) byBatches(name string) iter.Seq[runs.Stub] {
	return func(yield func(runs.Stub) bool) {
		for stub := range runs.History(p.root, name) {
			if stub.Signed && stub.Batch != "" && stub.Repository == name && !wallclock.Ahead(stub.Started) && !yield(stub) {
				return
			}
		}
	}
}

func (p Past) verifies(stub runs.Stub) bool {
	run := runs.Examine(stub.Dir)
	_, placed := run.Place() // an old run would come first under a newer name
	return placed.Equal(stub.Started) && p.policy.Verify(run).Holds()
}

func finished(stub runs.Stub) bool { return stub.Status == runs.Finished }

func didRealWork(stub runs.Stub) bool { return finished(stub) && !stub.Carries && !stub.Args.Check }

// Continue has a request go on from the runs of its repository, which may have had other names.
// Evidence is carried, and results are reused, while they are younger than rerunAfter.
func (p Past) Continue(request *Request, formerly []string, rerunAfter time.Duration) {
	names := slices.Concat([]string{request.Name}, formerly)
	previous := p.Newest(didRealWork, names...)
	if request.Previous = folderOf(previous); previous.Repository != request.Name {
		request.PreviousName = previous.Repository
	} else {
		request.Carry = wallclock.Within(previous.Started, rerunAfter)
	}
	if request.Previous != "" {
		request.ReuseFor = rerunAfter
	}
	request.Latest = folderOf(p.Newest(finished, request.Name))
}

func folderOf(stub runs.Stub) string {
	if stub.Dir == "" {
		return ""
	}
	return filepath.Base(stub.Dir)
}

// previous returns the folder that the request names, if it verifies here. A worker has it from a store that others can write to.
func (r *run) previous() string {
	if r.request.Previous == "" {
		return ""
	}
	dir := filepath.Join(r.request.Runs, cmp.Or(r.request.PreviousName, r.record.Repository), r.request.Previous)
	verification := r.trusted.Verify(runs.Examine(dir))
	// With no signer configured, a night goes on from intact runs of an earlier key.
	if verification.Holds() || verification.Trust == runs.Intact && len(r.config.TrustedKeys)+len(r.config.Signers) == 0 {
		return dir
	}
	return ""
}

// Previous returns the latest finished run of a repository's Past whose evidence is its own: its folder's name, and its age.
func Previous(root, repository string) (string, time.Duration) {
	if stub := (Past{root: root}).Newest(didRealWork, repository); stub.Dir != "" {
		return folderOf(stub), max(time.Since(stub.Started), 0)
	}
	return "", 0
}

// Latest names the folder of the latest finished run of a repository's Past, quiet or not.
func Latest(root, repository string) string {
	return folderOf(Past{root: root}.Newest(finished, repository))
}
