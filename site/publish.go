package site

import (
	"bytes"
	"encoding/json"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// Values of Options.Evidence.
const (
	EvidenceSafe = "safe" // only the files that are known to hold no model transcript and no harmful input
	EvidenceAll  = "all"
	EvidenceNone = "none"
)

// A kind is the files of one name below one stage's folder. Under EvidenceSafe, a file of no kind here is withheld.
type kind struct {
	stage, name string
	safe        func(c candidate) bool
}

// Left out on purpose: logs, which hold whatever the code printed; a model's transcripts and drafts;
// starting-cases.json and real-calls.json, whose inputs may crash the code at this commit;
// and units.json, which holds crashing inputs and logs, and which only the next run reads.
var kinds = []kind{
	{"", runs.RecordFile, record[runs.Record]}, {"", runs.CarriedFile, record[runs.Carried]},
	{"", runs.IndexFile, always}, {"", runs.StoryFile, ours}, {"assess", "assess.json", always}, {"assess", "assess.md", ours},
	{"*", runs.SandboxName, record[runs.SandboxRecord]}, {"*", "summary.json", theirs},
	{"selfcheck", "selfcheck.json", record[runs.Selfcheck]},
	{"intake", "worklist.json", record[runs.Worklist]}, {"intake", "vulns.json", record[runs.Lookup]}, {"intake", "sbom.new.cdx.json", always},
	{"intake", "environment.json", record[runs.Environment]},
	{"analyze", "pipeline.json", record[runs.Pipeline]}, {"analyze", runs.FactsFile.Name, record[runs.Facts]},
	{"analyze", runs.APIFile.Name, record[runs.API]}, {"analyze", runs.ExposuresFile.Name, record[runs.Exposures]},
	{"analyze", runs.UsageFile.Name, record[runs.Usage]},
	{"generate", runs.ManifestFile.Name, safeManifest}, {"generate", runs.CasesFile.Name, safeCases},
	{"generate", "*", safeTestFile},
	{"execute", runs.ResultsFile.Name, record[runs.Results]}, {"execute", runs.ProofsFile.Name, safeProofs},
	{"execute", "mutation.json", record[runs.Mutation]}, {"execute", runs.RelevanceFile.Name, record[runs.Relevance]},
	{"execute", path.Base(runs.UpgradesFile), record[runs.Upgrades]},
	{"execute", runs.CoverageName, record[runs.Coverage]}, {"execute", runs.JUnitName, ours},
	{"triage", runs.TriageFile.Name, safeTriage}, {"triage", "pipeline.json", safeTriage},
	{"triage", runs.AccountingFile.Name, record[runs.Accounting]}, {"triage", "accounting-summary.json", record[runs.AccountingSummary]},
	{"packet", runs.PacketFile.Name, record[runs.Packet]}, {"packet", runs.PacketTextFile.Name, safePacketText},
	{"packet", runs.PatchFile.Name, safePatch}, {"packet", runs.RequestPatchFile.Name, safeRequestPatch},
	{"packet", runs.PullRequestFile.Name, ours},
	{"packet", runs.VEXFile.Name, always}, {"packet", path.Base(runs.ScannerVEXFile), always},
	{"attest", runs.ProvenanceFile.Name, record[runs.Provenance]}, {"attest", runs.AttestationFile.Name, record[runs.Attestation]},
	{"attest", "index.json", theirs}, {"attest", "*.yaml", sealed}, {runs.FeedbackFolder, runs.TestEvidenceName, sealed},
	{"*", runs.StatementName, signs}, {"*", runs.EnvelopeName, signs}, {"*", runs.BundleName, signs}, {"*", runs.SubjectsName, signs},
	{"*", runs.PublicKeyName, signs},
	{runs.PruneFolder, "pruned.json", record[runs.Pruned]},
	{runs.ProposeFolder, runs.ProposalFile.Name, record[runs.Offer]}, {runs.FeedbackFolder, runs.AcceptanceFile.Name, record[runs.Acceptance]},
}

// A candidate is a file of a run that verifies.
type candidate struct {
	run     *runs.Run
	file    string
	content []byte
}

func (c candidate) safe() bool {
	stage, _, nested := strings.Cut(c.file, "/")
	if !nested {
		stage = ""
	}
	return slices.ContainsFunc(kinds, func(k kind) bool {
		named, _ := path.Match(k.name, path.Base(c.file))
		return named && (k.stage == stage || k.stage == "*") && k.safe(c)
	})
}

// owner returns the package that keeps this file as its file of some kind, or nil.
func (c candidate) owner(as runs.PackageFile) *runs.Package {
	for _, p := range c.run.Packages {
		if p.Path(as) == c.file {
			return p
		}
	}
	return nil
}

func always(candidate) bool { return true }

func ours(c candidate) bool { return c.run.Record.Format == runs.Format }

func theirs(c candidate) bool { return !ours(c) }

func sealed(c candidate) bool { return path.Base(path.Dir(c.file)) == runs.UDLMFolder.Name }

func signs(c candidate) bool {
	return strings.HasPrefix(c.file, runs.AttestFolder+"/") || runs.AddendumOf(c.file) != ""
}

func record[T any](c candidate) bool { return c.run.KnownWhole(c.file) || decodeKnown[T](c) != nil }

// decodeKnown returns nil for a record of ours with a field that this version does not know, since that may hold anything.
func decodeKnown[T any](c candidate) *T {
	decoder, decoded := json.NewDecoder(bytes.NewReader(c.content)), new(T)
	if ours(c) {
		decoder.DisallowUnknownFields()
	}
	if limit.JSON(c.content) != nil || decoder.Decode(decoded) != nil || decoder.More() {
		return nil
	}
	return decoded
}

// published yields the contents of those files of a verified run that a setting lets onto the site.
func published(run *runs.Run, evidence string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		if evidence == EvidenceNone || evidence != EvidenceAll && run.Idle() {
			return
		}
		for file, content := range run.Contents(run.Files) {
			if (evidence == EvidenceAll || candidate{run, file, content}.safe()) && !yield(file, content) {
				return
			}
		}
	}
}

// offered loads a run for a page that shows its patches. It has none that is withheld, and none at all unless it verifies.
func (b *builder) offered(dir string) *runs.Run {
	run := runs.Examine(dir)
	if _, verifies := b.stillVerifies(dir); !verifies && !b.Policy.Verify(run).Holds() {
		return &runs.Run{Dir: dir}
	}
	for _, p := range run.Tested().Packages {
		if b.Evidence != EvidenceAll && !safePatch(candidate{run.Tested(), p.Path(runs.PatchFile), p.Patch}) {
			p.Patch = nil
		}
	}
	return run
}
