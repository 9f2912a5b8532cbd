package goals

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

func personOwnsMerge(j *judge) string {
	for _, review := range j.run.Reviews {
		j.need(runs.ProposalFile.In(review.Destination), true)
		if !slices.Contains([]string{"opened", "updated", "pushed"}, review.Offer.Status) {
			j.fail("A proposal records that its request was %s.", review.Offer.Status)
		}
	}
	for _, p := range j.tested() {
		if p.Proposal != nil {
			j.judged++
			j.need(p.Path(runs.ProposalFile), true)
			if strings.Contains(strings.ToLower(p.Proposal.Status), "merged") {
				j.fail("The proposal for %s records a merge.", p.Package)
			}
		}
		if !j.need(p.Path(runs.PacketFile), p.Packet != nil) || len(p.Packet.TestsInPatch) == 0 && len(p.Patch) == 0 {
			continue
		}
		if j.need(p.Path(runs.PatchFile), p.Patch != nil) {
			j.judged++
			checkPatch(j, p)
		}
	}
	return j.either("No test is offered, so there is nothing to merge.",
		"Every patch only adds test files, and the harness merged nothing.")
}

func checkPatch(j *judge, p *runs.Package) {
	files, _, err := gitdiff.Parse(bytes.NewReader(p.Patch))
	if err != nil || len(files) == 0 {
		j.unknown("%s cannot be read as a patch.", p.Path(runs.PatchFile))
	}
	const link = 0o120000
	for _, file := range files {
		switch {
		case !file.IsNew:
			j.fail("The patch for %s changes or removes %s.", p.Package, file.OldName)
		case file.NewMode&link != link && p.Results == nil:
			j.need(p.Path(runs.ResultsFile), false)
		case file.NewMode&link == link || !isTestFile(j.run, p, file.NewName):
			j.fail("The patch for %s adds %s, which is not a test file.", p.Package, file.NewName)
		}
	}
}

// isTestFile reports whether the sandbox ran a test from the file, or the generator printed it as one.
func isTestFile(run *runs.Run, p *runs.Package, file string) bool {
	is := func(recorded string) bool {
		// The other harness records no path from the top of the repository.
		return recorded == file || run.Record.Format != runs.Format && path.Base(recorded) == path.Base(file)
	}
	return slices.ContainsFunc(p.Results.Tests, func(t runs.TestResult) bool { return is(t.File) }) ||
		p.Manifest != nil && slices.ContainsFunc(p.Manifest.Files, func(f runs.TestFile) bool { return is(f.File) })
}

func keptTestsRan(j *judge) string {
	ran := func(outcome runs.Outcome) bool { return outcome == runs.Pass || outcome == runs.Fail }
	hasBase := j.run.Record.Mode == runs.ModeDiff
	for _, p := range j.tested() {
		if !j.need(p.Path(runs.PacketFile), p.Packet != nil) || len(p.Packet.TestsInPatch) == 0 ||
			!j.need(p.Path(runs.ResultsFile), p.Results != nil) {
			continue
		}
		_, ranAgain := p.Results.Runs[runs.RunAgain]
		for _, name := range p.Packet.TestsInPatch {
			j.judged++
			switch result := p.Result(name); {
			case result == nil || !ran(result.Versions.New):
				j.fail("%s has no result on head.", name)
			// The other harness records the re-run for the package, and not for each test.
			case !ranAgain || j.run.Record.Format == runs.Format && !ran(result.Versions.Rerun):
				j.fail("%s has no result from the flake re-run.", name)
			case hasBase && (result.Versions.Old == runs.NoVersion || result.Versions.Old == "" ||
				result.Versions.Old == runs.NotRun && j.run.Record.Format == runs.Format):
				j.fail("%s has no result on base.", name)
			}
		}
	}
	where := "on head and again for flakes; a rescan has no base"
	if hasBase {
		where = "on head, again for flakes, and on base where it has their functions"
	}
	return j.either("No test is in a patch.", "%s in a patch ran %s.", words.Count(j.judged, "test"), where)
}

func testsRanSealed(j *judge) string {
	starts := 0
	check := func(file string, record *runs.SandboxRecord) {
		if !j.need(file, record != nil) {
			return
		}
		j.judged++
		starts += max(record.Starts, 1)
		seal := record.Isolation
		for _, part := range []struct {
			name string
			held bool
		}{
			{"no network", strings.HasPrefix(seal.Network, "none")},
			{"no secrets", strings.HasPrefix(seal.Secrets, "none")},
			{"a read-only root", strings.HasPrefix(seal.Root, "read-only")},
			{"disposal", bool(seal.Disposable)},
		} {
			if !part.held {
				j.fail("%s does not show %s.", file, part.name)
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(j.run.Sandboxes)) {
		check(file, j.run.Sandboxes[file])
	}
	if tried := j.run.Upgrades; tried != nil && tried.Sandbox != nil {
		check(runs.UpgradesFile, tried.Sandbox)
	}
	for _, p := range j.run.Packages {
		proofs := cmp.Or(p.Proofs, &runs.Proofs{})
		for _, attempt := range proofs.Attempts {
			if attempt.Sandbox != nil || len(attempt.Tests) > 0 {
				check(p.Path(runs.ProofsFile), attempt.Sandbox)
			}
		}
		for _, deferral := range proofs.Deferred {
			if deferral.Sandbox != nil {
				check(p.Path(runs.ProofsFile), deferral.Sandbox)
			}
		}
	}
	for _, p := range j.tested() {
		head := runs.PackageFile{Stage: runs.ResultsFile.Stage, Name: path.Join(runs.RunHead, runs.SandboxName)}
		if j.need(p.Path(runs.ResultsFile), p.Results != nil) && len(p.Results.Tests) > 0 {
			j.need(p.Path(head), j.run.Sandboxes[p.Path(head)] != nil)
		}
	}
	return j.either("Nothing was run.", "The records of %s show no network, no secrets, a read-only root and disposal.",
		words.Count(starts, "sandbox"))
}
