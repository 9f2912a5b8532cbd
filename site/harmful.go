package site

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// An input is harmful if it crashes the code at some commit, or tells a dependency's versions apart.
// Each check here needs records that show there is none. A record that is missing shows nothing.

func safeManifest(c candidate) bool {
	p, m := c.owner(runs.ManifestFile), decodeKnown[runs.Manifest](c)
	return p != nil && m != nil && len(m.Crashes)+len(m.Starting) == 0 && (ours(c) || uneventful(p)) &&
		!slices.ContainsFunc(m.Routes, func(route runs.SeenRoute) bool { return route.Unguarded != "" }) &&
		!slices.ContainsFunc(differences(p), func(d runs.Difference) bool { return !harmless(p, d) })
}

func differences(p *runs.Package) []runs.Difference {
	if p.Manifest == nil || p.Manifest.Comparison == nil {
		return nil
	}
	return p.Manifest.Comparison.Differences
}

// harmless spares only an input to which own code gives another result. In a dependency, such an input may be what a fix is about.
func harmless(p *runs.Package, d runs.Difference) bool {
	return p.FirstParty() && d.Verdict == runs.VerdictOtherResult
}

// uneventful is for another harness, which aims tests at advisories and does not record which inputs crashed.
func uneventful(p *runs.Package) bool {
	return p.Facts != nil && len(p.Facts.Vulns.IDs) == 0 && p.Triage != nil && !slices.ContainsFunc(p.Triage.Findings, func(f runs.Finding) bool {
		return f.Class == runs.ClassSecurity || !safeFinding(p, f)
	})
}

func safeProofs(c candidate) bool {
	proofs := decodeKnown[runs.Proofs](c)
	return proofs != nil && !slices.ContainsFunc(proofs.Attempts, func(a runs.Attempt) bool {
		return slices.ContainsFunc(a.Tests, func(t runs.ProofTest) bool { return t.Reproducer != "" })
	})
}

// The classes of finding whose summaries are made of names and counts alone.
var plainClasses = []string{
	runs.ClassSecurity, runs.ClassSuspicious, runs.ClassRedundant, runs.ClassObsolete, runs.ClassCoverageGap, runs.ClassPipeline, runs.ClassTestBug,
	runs.ClassFailingTest,
}

func safeFinding(p *runs.Package, f runs.Finding) bool {
	if len(f.Reproducers) == 0 { // without one, a change of behaviour is a change of an API
		return f.Class == runs.ClassBehaviour || slices.Contains(plainClasses, f.Class)
	}
	return f.Class == runs.ClassBehaviour && slices.ContainsFunc(differences(p), func(d runs.Difference) bool {
		return harmless(p, d) && slices.Equal(f.Reproducers, []string{d.Reproducer})
	})
}

func safeFindings(p *runs.Package, triage *runs.Triage) bool {
	return triage != nil && !slices.ContainsFunc(triage.Findings, func(f runs.Finding) bool { return !safeFinding(p, f) })
}

func safeTriage(c candidate) bool {
	p := c.owner(runs.TriageFile)
	if p == nil {
		p = &runs.Package{} // of which no input is known to be harmless
	}
	return safeFindings(p, decodeKnown[runs.Triage](c))
}

// safePacketText goes by the findings, which the text was made from.
func safePacketText(c candidate) bool {
	p := c.owner(runs.PacketTextFile)
	if p == nil || !ours(c) {
		return p != nil && uneventful(p)
	}
	triage := p.Path(runs.TriageFile)
	return safeTriage(candidate{c.run, triage, contentOf(c.run, triage)})
}

func contentOf(run *runs.Run, file string) []byte {
	return maps.Collect(run.Contents([]string{file}))[file]
}

func safeCases(c candidate) bool {
	p := c.owner(runs.CasesFile)
	return p != nil && safeTests(c.run, p, func(runs.TestResult) bool { return true })
}

// safeTestFile passes no file of a model's: before triage, it has the tests that crashed too.
func safeTestFile(c candidate) bool {
	for _, p := range c.run.Packages {
		if p.Manifest == nil {
			continue
		}
		for _, file := range p.Manifest.Files {
			if path.Join(p.Path(runs.TestsFolder), file.File) == c.file {
				return file.Category != runs.CategoryModel && safeTests(c.run, p, func(t runs.TestResult) bool { return slices.Contains(file.Tests, t.Name) })
			}
		}
	}
	return false
}

func safePatch(c candidate) bool { return safeOffer(c, c.owner(runs.PatchFile)) }

func safeRequestPatch(c candidate) bool { return safeOffer(c, c.owner(runs.RequestPatchFile)) }

func safeOffer(c candidate, p *runs.Package) bool {
	if p == nil || p.Triage == nil {
		return false
	}
	accepted := p.Accepted()
	return safeTests(c.run, p, func(t runs.TestResult) bool { return slices.Contains(accepted, t.Name) })
}

// safeTests judges some of a package's tests. The generator keeps no call that crashes the head, but it may keep one that crashed an earlier commit.
func safeTests(run *runs.Run, p *runs.Package, among func(runs.TestResult) bool) bool {
	if p.Manifest == nil || p.Results == nil {
		return false
	}
	if run.Record.Format != runs.Format {
		return uneventful(p)
	}
	repaired, known := testsOfStoredCrashes(run, p)
	return known && !slices.ContainsFunc(p.Results.Tests, func(t runs.TestResult) bool {
		return among(t) && (repaired[t.Name] || !safeTest(p, t))
	})
}

func safeTest(p *runs.Package, t runs.TestResult) bool {
	changed := func(harm bool) bool {
		return slices.ContainsFunc(differences(p), func(d runs.Difference) bool { return d.Symbol == t.Symbol && harmless(p, d) != harm })
	}
	switch v := t.Versions; {
	case v.New == runs.Fail || v.Rerun == runs.Fail || v.Merged == runs.Fail:
		return false
	case t.Category == runs.CategoryModel && len(p.Manifest.Crashes)+len(p.Manifest.Starting) > 0: // it may expect the crash
		return false
	case v.Old == runs.Pass || v.Old == runs.NotAtBase:
		return true
	case v.Old == runs.Fail:
		return changed(false)
	}
	return !changed(true)
}

// testsOfStoredCrashes names the tests with a call that the seed store has as a crash.
func testsOfStoredCrashes(run *runs.Run, p *runs.Package) (names map[string]bool, known bool) {
	if len(p.Manifest.Starting) == 0 {
		return nil, true
	}
	var tests []struct {
		Name, Symbol string
		Cases        []struct{ Args json.RawMessage }
	}
	if limit.Unmarshal(contentOf(run, p.Path(runs.CasesFile)), &tests) != nil {
		return nil, false
	}
	stored, names := map[string]bool{}, map[string]bool{}
	for _, failing := range p.Manifest.Starting {
		stored[failing.Key()] = true
	}
	for _, test := range tests {
		for _, c := range test.Cases {
			call := runs.FailingCase{Package: p.Package, Crash: runs.Crash{Symbol: test.Symbol, Args: c.Args}}
			names[test.Name] = names[test.Name] || stored[call.Key()]
		}
	}
	return names, true
}

// redact takes the harmful inputs out of a loaded run and the run that it carries, so that no page or digest can have them.
func redact(run *runs.Run) {
	rewrite := func(p *runs.Package, triage *runs.Triage) {
		for i := 0; triage != nil && i < len(triage.Findings); i++ {
			if f := &triage.Findings[i]; !safeFinding(p, *f) {
				f.Summary, f.Reproducers = redactedSummary(*f), nil
			}
		}
	}
	rewrite(&runs.Package{}, run.Tested().PipelineTriage)
	for _, p := range run.Tested().Packages {
		rewrite(p, p.Triage)
	}
}

// What a defect's summary says before any value, as in "crashes: runtime error: index out of range [7]" and "crashes: KeyError at cart.py:31".
var plainDefect = regexp.MustCompile(`^(crashes: (runtime error: [a-z ]*[a-z]|stack overflow|\w+Error at [\w./-]*\w(:\d+)?)|` +
	`gives up in a way that its comment does not mention|was still running after millions of steps|` +
	`raises [\w.]+ at [\w./-]*\w(:\d+)?|(panics|ends the service)( at [\w./-]*\w:\d+)?|answers with a server error|lets one user change what another has made)`)

// redactedSummary keeps only words that we know, since a summary can quote a result or a message, and those can quote the input.
func redactedSummary(f runs.Finding) string {
	switch {
	case f.Subject != "" && f.Class == runs.ClassBehaviour:
		return f.Subject + " behaves otherwise than in the earlier version. The input and the results are withheld."
	case f.Subject != "" && f.Class == runs.ClassDefect:
		return f.Subject + " " + cmp.Or(plainDefect.FindString(strings.TrimPrefix(f.Summary, f.Subject+" ")), "crashes") + ". The input is withheld."
	}
	return "What was found is withheld."
}
