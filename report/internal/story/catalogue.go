package story

import (
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

type audience struct{ id, title string }

var audiences = []audience{
	{"everyone", "Everyone"},
	{"reviewer", "The team that owns the repository"},
	{"security", "Security"},
	{"audit", "Auditors"},
	{"developer", "Whoever ran it"},
	{"machine", "Tools"},
}

// purposes are matched in order, by stage folder and by a pattern for the file's name.
var purposes = []struct{ stage, name, audience, purpose string }{
	{"", runs.StoryFile, "everyone", "The story of the run."},
	{"", runs.RecordFile, "audit", "What was run, with which seed and tools, and how it ended."},
	{"", runs.IndexFile, "machine", "A table of contents for the folder."},
	{"", runs.ChangeFile, "reviewer", "What the change brings, and what the check could not find out."},
	{"", runs.CarriedFile, "audit", "The earlier run whose test evidence this one relies on, by digest."},
	{runs.PruneFolder, "pruned.json", "audit", "What was removed, by digest, and the verdicts before that."},
	{runs.PruneFolder, "*", "audit", "Part of the signature on that record."},
	{runs.ProposeFolder, runs.ProposalFile.Name, "reviewer", "The branch and the request that the tests were put into."},
	{runs.FeedbackFolder, runs.AcceptanceFile.Name, "everyone", "What a person decided on each test."},
	{runs.FeedbackFolder, "*.yaml", "audit", "Those decisions as sealed UDLM records."},
	{runs.ProposeFolder, "*", "audit", "Part of the signature on the proposal."},
	{runs.FeedbackFolder, "*", "audit", "Part of the signature on the feedback."},
	{"", "[0-9][0-9][0-9][0-9].json", "developer",
		"One prompt to the model and its response, with settings and token counts."},
	{"generate", runs.ModelWorkFile.Name, "reviewer", "What the model was asked for, and what became of each answer."},
	{"selfcheck", "selfcheck.json", "audit", "The failure register and the sandbox probe."},
	{"intake", "worklist.json", "reviewer", "Every package of the dependency graph, and which are in scope."},
	{"intake", "vulns.json", "security", "The advisory lookup: its source, and what matched."},
	{"intake", "environment.json", "developer", "The servers, setup and variables that the repository's tests got."},
	{"intake", "sbom.*", "audit", "The bill of materials, in CycloneDX."},
	{"analyze", "pipeline.json", "security", "The CI definitions that were read, and their gaps."},
	{"triage", "pipeline.json", "reviewer", "Each of those gaps as a finding, with the change that corrects it."},
	{"analyze", runs.FactsFile.Name, "reviewer", "The package's risk score and the budget that it earned."},
	{"analyze", runs.APIFile.Name, "machine", "The public functions, methods and routes, and what keeps any from being tested."},
	{"analyze", runs.ExposuresFile.Name, "security", "Each advisory, with the imports and call sites that bear on it."},
	{"analyze", runs.UsageFile.Name, "reviewer", "Where the code calls the dependency, and what became of its API."},
	{"execute", runs.ProofsFile.Name, "security", "The attempt to prove each advisory: how it did, or why it did not."},
	{"execute", "upgrades.json", "reviewer", "The upgrades that were tried on a copy, and what each broke."},
	{"execute", "upgrades.log", "developer", "What the tests printed that failed after an upgrade."},
	{"generate", runs.ManifestFile.Name, "reviewer",
		"What was generated, cut and discarded, and each call that crashed."},
	{"generate", runs.CasesFile.Name, "machine", "The inputs and results that the tests were printed from."},
	{"generate", runs.RealCallsFile.Name, "machine", "The calls that the repository's tests and examples make, which generation started from."},
	{"generate", runs.KeptFile.Name, "machine", "The inputs of the previous run's tests, which generation started from."},
	{"", runs.SandboxName, "audit", "What the sandbox enforced during this step."},
	{"execute", runs.ResultsFile.Name, "reviewer", "Each test's outcome in each run, and its verdict."},
	{"execute", runs.UnitsFile.Name, "machine", "Results stored by unit, for the next run to reuse."},
	{"", "summary.json", "machine", "A stage's counts for all packages."},
	{"attest", "index.json", "machine", "The heads of the UDLM records."},
	{"execute", "mutation.json", "reviewer",
		"Each mutant, and what the repository's tests and the generated ones did to it."},
	{"execute", runs.RelevanceFile.Name, "reviewer", "Tests that may be redundant or obsolete, with the evidence."},
	{"execute", runs.JUnitName, "machine", "This run's outcomes, in JUnit XML."},
	{"execute", runs.CoverageName, "machine", "This run's statement coverage, by file."},
	{"execute", runs.LogName, "developer", "What the compiler and the tests printed."},
	{"triage", "accounting-summary.json", "everyone", "How many behaviours are in each state."},
	{"triage", runs.AccountingFile.Name, "reviewer", "Each behaviour's state, with the evidence or the reason."},
	{"triage", runs.TriageFile.Name, "reviewer", "The decision on each test, and the findings."},
	{"packet", runs.PacketTextFile.Name, "reviewer", "The review packet."},
	{"packet", runs.PatchFile.Name, "reviewer", "The accepted tests, for git apply."},
	{"packet", runs.RequestPatchFile.Name, "reviewer", "Those of the tests that fit one pull request, where not all do."},
	{"packet", runs.PullRequestFile.Name, "reviewer", "The text for that pull request."},
	{"packet", runs.VEXFile.Name, "security", "Draft VEX statements, in OpenVEX."},
	{"packet", "scanners.openvex.json", "security",
		"All those drafts in the form that Trivy and Grype match. Use it only with this run's SBOM."},
	{"packet", runs.PacketFile.Name, "machine", "The packet's counts and the files that it cites."},
	{"attest", runs.ProvenanceFile.Name, "audit", "Where each accepted test came from."},
	{"attest", runs.StatementName, "audit", "The in-toto statement that was signed."},
	{"attest", runs.EnvelopeName, "audit", "That statement and its signature, as a DSSE envelope."},
	{"attest", runs.BundleName, "audit", "The same signature as a Sigstore bundle."},
	{"attest", runs.SubjectsName, "audit", "The signed files that did not fit into the statement, by digest."},
	{"attest", runs.PublicKeyName, "audit", "The public key that verifies the signature."},
	{"attest", runs.AttestationFile.Name, "audit", "Which key signed, and the result."},
	{"attest", "*.yaml", "audit", "Facts of the run as sealed UDLM records."},
	{"assess", "assess.md", "everyone", "The thirteen goals."},
	{"assess", "assess.json", "machine", "The thirteen goals, as data."},
}

const undescribed = "A file that this version of fleetproof does not describe."

func catalogue(run *runs.Run, files []string) []runs.CatalogueEntry {
	entries := []runs.CatalogueEntry{}
	for _, file := range files {
		entry := runs.CatalogueEntry{Path: file, Audience: "machine", Purpose: undescribed}
		for _, known := range purposes {
			if matches, _ := path.Match(known.name, path.Base(file)); matches && strings.HasPrefix(file, known.stage) {
				entry.Audience, entry.Purpose = known.audience, known.purpose
				break
			}
		}
		holds := func(p *runs.Package) bool { return strings.HasPrefix(file, p.Path(runs.TestsFolder)+"/") }
		if entry.Purpose == undescribed && slices.ContainsFunc(run.Packages, holds) {
			entry.Audience, entry.Purpose = "reviewer", "A generated test file, before triage."
		}
		entries = append(entries, entry)
	}
	return entries
}

// fullCatalogue adds, to what another harness's index lists, the files that it does not.
func fullCatalogue(run *runs.Run) []runs.CatalogueEntry {
	if run.Index == nil {
		return catalogue(run, run.Files)
	}
	entries := slices.Clone(run.Index.Catalogue)
	listed := map[string]bool{}
	for i, entry := range entries {
		listed[entry.Path] = true
		if !slices.ContainsFunc(audiences, func(a audience) bool { return a.id == entry.Audience }) {
			entries[i].Audience = "machine"
		}
	}
	return append(entries, catalogue(run, slices.DeleteFunc(slices.Clone(run.Files), func(file string) bool {
		return listed[file]
	}))...)
}

func fileCell(run *runs.Run, file string) Line {
	switch {
	case run.Has(file):
		return line(Span{Text: file, Code: true, File: file})
	case strings.HasSuffix(file, "/") && hasFolder(run, strings.TrimSuffix(file, "/")):
		return line(code(file))
	}
	return line(code(file), " ", Span{Text: "absent", Tone: Unknown})
}

func catalogueBlocks(run *runs.Run) []Block {
	entries := fullCatalogue(run)
	var blocks []Block
	for _, audience := range audiences {
		var rows [][]Line
		for _, entry := range entries {
			if entry.Audience == audience.id {
				rows = append(rows, row(fileCell(run, entry.Path), entry.Purpose))
			}
		}
		blocks = append(blocks,
			fold(audience.title+": "+words.Count(len(rows), "file"), table(rows, "File", "What it holds")))
	}
	return blocks
}

// Index is run-index.json.
func Index(run *runs.Run) runs.Index {
	r := run.Record
	index := runs.Index{
		Format: r.Format, Repository: r.Repository, Ecosystem: r.Ecosystem, Mode: r.Mode, Head: r.Head, RunID: r.RunID,
		Started:  r.Started,
		Stages:   map[string]runs.IndexStage{"assess": {Present: run.Has(runs.AssessmentFile)}},
		Packages: []runs.IndexPackage{}, Catalogue: catalogue(run, run.Files),
	}
	if r.Base != "" {
		index.Base = &r.Base
	}
	for _, stage := range stages {
		if stage.folder != measureStage {
			index.Stages[stage.folder] = runs.IndexStage{Present: hasFolder(run, stage.folder)}
		}
	}
	for _, p := range run.Packages {
		index.Packages = append(index.Packages,
			runs.IndexPackage{Package: p.Package, Folder: p.Folder, FirstParty: p.FirstParty(), Depth: p.Depth,
				Version: p.Version})
	}
	return index
}
