package runs

import (
	"path"
	"strings"
)

// Format names the format of the run folders that this package writes.
const Format = "fleetproof/run/v1"

// ChecksFolder holds the checks of changes, beside the repositories' folders. It is hidden, so that no reader takes one for a night.
const ChecksFolder = ".checks"

// Files of a whole run.
const (
	StoryFile             = "README.md"
	RecordFile            = "run.json"
	IndexFile             = "run-index.json"
	CarriedFile           = "carried.json"
	ChangeFile            = "change.json"
	PruneFolder           = "pruned"
	PrunedFile            = PruneFolder + "/pruned.json"
	ProposeFolder         = "propose"
	FeedbackFolder        = "feedback"
	SelfcheckFile         = "selfcheck/selfcheck.json"
	ProbeCallsFolder      = "selfcheck/model-calls"
	WorklistFile          = "intake/worklist.json"
	LookupFile            = "intake/vulns.json"
	SBOMFile              = "intake/sbom.new.cdx.json"
	EnvironmentFile       = "intake/environment.json"
	PipelineFile          = "analyze/pipeline.json"
	UpgradesFile          = "execute/upgrades.json"
	UpgradesLogFile       = "execute/upgrades.log"
	PipelineTriageFile    = "triage/pipeline.json"
	AccountingSummaryFile = "triage/accounting-summary.json"
	ScannerVEXFile        = "packet/scanners.openvex.json"
	AttestFolder          = "attest"
	AssessmentFile        = "assess/assess.json"
	AssessmentTextFile    = "assess/assess.md"
)

// Files of a signed statement, in AttestFolder for the run and below it for a package.
const (
	StatementName    = "statement.json"
	EnvelopeName     = "statement.dsse.json"
	BundleName       = "statement.sigstore.json"
	SubjectsName     = "subjects.json"      // those that do not fit into the statement
	TestEvidenceName = "test-evidence.yaml" // among the UDLM records
	PublicKeyName    = "signer.pub.pem"
)

// Files of one sealed step, in that step's folder.
const (
	SandboxName  = "sandbox.json"
	JUnitName    = "junit.xml"
	CoverageName = "coverage.json"
	LogName      = "output.log"
)

// The sealed runs of a package's tests, each with a folder under execute/.
const (
	RunHead     = "new"
	RunBase     = "old"
	RunAgain    = "new-rerun"
	RunBaseline = "baseline" // the repository's own suite
	RunMerged   = "merged"   // that suite together with the generated tests
)

// A PackageFile is a file or folder that each package can have.
type PackageFile struct{ Stage, Name string }

// In returns the file's path for the package that has the given folder.
func (f PackageFile) In(folder string) string { return path.Join(f.Stage, folder, f.Name) }

// Files of one package.
var (
	FactsFile        = PackageFile{"analyze", "facts.json"}
	APIFile          = PackageFile{"analyze", "api.new.json"}
	ExposuresFile    = PackageFile{"analyze", "vulns.json"}
	UsageFile        = PackageFile{"analyze", "usage.json"}
	ManifestFile     = PackageFile{"generate", "manifest.json"}
	CasesFile        = PackageFile{"generate", "cases.json"}
	RealCallsFile    = PackageFile{"generate", "real-calls.json"}
	KeptFile         = PackageFile{"generate", "starting-cases.json"}
	TestsFolder      = PackageFile{"generate", "tests"}
	ModelWorkFile    = PackageFile{"generate", "model.json"}
	CallsFolder      = PackageFile{"generate", "model-calls"}
	ResultsFile      = PackageFile{"execute", "results.json"}
	ProofsFile       = PackageFile{"execute", "proofs.json"}
	MutationFile     = PackageFile{"execute", "mutation/mutation.json"}
	UnitsFile        = PackageFile{"execute", "units.json"}
	RelevanceFile    = PackageFile{"execute", "relevance.json"}
	TriageFile       = PackageFile{"triage", "triage.json"}
	AccountingFile   = PackageFile{"triage", "accounting.json"}
	PacketFile       = PackageFile{"packet", "packet.json"}
	PacketTextFile   = PackageFile{"packet", "packet.md"}
	PatchFile        = PackageFile{"packet", "tests.patch"}
	RequestPatchFile = PackageFile{"packet", "request.patch"}
	PullRequestFile  = PackageFile{"packet", "pull-request.md"}
	VEXFile          = PackageFile{"packet", "vex.openvex.json"}
	ProvenanceFile   = PackageFile{"attest", "MANIFEST.json"}
	AttestationFile  = PackageFile{"attest", "attest.json"}
	UDLMFolder       = PackageFile{"attest", "udlm"}
	AcceptanceFile   = PackageFile{FeedbackFolder, "acceptance.json"}
	ProposalFile     = PackageFile{ProposeFolder, "proposal.json"}
)

// Derived reports whether a file is computed from the others. Such a file is
// not signed, and no verdict rests on it.
func Derived(file string) bool {
	return file == StoryFile || file == IndexFile || file == AssessmentFile || file == AssessmentTextFile
}

// AddendumOf returns the folder that holds a file, if that is one which is added to a run after it was signed.
func AddendumOf(file string) string {
	switch parts := strings.SplitN(file, "/", 3); {
	case parts[0] == PruneFolder && len(parts) > 1:
		return PruneFolder
	case (parts[0] == ProposeFolder || parts[0] == FeedbackFolder) && len(parts) > 2:
		return path.Join(parts[:2]...)
	}
	return ""
}

const runEnvelope = AttestFolder + "/" + EnvelopeName
