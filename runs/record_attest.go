package runs

import "time"

// Provenance is MANIFEST.json: where each accepted test came from.
type Provenance struct {
	Package string             `json:"package"`
	Records []ProvenanceRecord `json:"records"`
}

// A ProvenanceRecord is one accepted test. Its id is package::name::digest.
type ProvenanceRecord struct {
	TestID     string           `json:"test_id"`
	Category   string           `json:"category"`
	File       string           `json:"file"`
	FileDigest string           `json:"file_sha256"`
	Target     ProvenanceTarget `json:"target"`
	Run        ProvenanceRun    `json:"run"`
	Validation Validation       `json:"validation"`
}

// ProvenanceTarget is what a test is about.
type ProvenanceTarget struct {
	PURL    string   `json:"purl"`
	Symbols []string `json:"symbols"`
}

// ProvenanceRun is what made a test and where it ran.
type ProvenanceRun struct {
	RunID       string            `json:"run_id"`
	Seed        string            `json:"seed"`
	Generator   string            `json:"generator"`
	Sandbox     string            `json:"execution_target"`
	ImageDigest string            `json:"image_digest,omitempty"`
	Tools       map[string]string `json:"tool_versions"`
}

// Validation is what a test was shown to do.
type Validation struct {
	FlakeRuns    int `json:"flake_runs"`
	Killed       int `json:"mutants_killed"`
	UniqueKilled int `json:"unique_mutants_killed"`
}

// Results of a test-result statement.
const (
	StatementPassed = "PASSED"
	StatementWarned = "WARNED"
	StatementFailed = "FAILED"
)

// Attestation is attest.json: a summary of one package's statement.
type Attestation struct {
	Package   string    `json:"package"`
	Result    string    `json:"result"`
	KeyID     string    `json:"keyid"`
	Signer    string    `json:"signer"`
	Records   int       `json:"records"`
	Generated time.Time `json:"generated"`
}

// Kinds of signer.
const (
	DevelopmentKey = "development key" // made by fleetproof, for want of any other
	OwnKey         = "configured key"
	Keyless        = "keyless"
)

// Trust is the overall result of verifying a run.
type Trust string

// From best to worst.
const (
	Trusted         Trust = "trusted"    // intact, and signed by a signer that the reader configured
	Intact          Trust = "intact"     // intact under the key found beside it
	EvidenceMissing Trust = "incomplete" // nothing differs, but a signature or a signed file is absent
	Broken          Trust = "broken"
)

// Match is how a file or record compares with what was signed.
type Match string

// The ways to compare.
const (
	Matching  Match = "matching"
	Differing Match = "differing"
	Absent    Match = "absent"
	Removed   Match = "pruned" // absent, under a signed record
	Added     Match = "added"
)

// Verification is the state of a run's signatures now. It is computed, never stored.
type Verification struct {
	Trust      Trust             `json:"trust"`
	Statements []SignedStatement `json:"statements"`
	Records    []SealedRecord    `json:"records"`
	Problems   []Problem         `json:"problems"`
	Pruned     bool              `json:"pruned,omitempty"`  // under a record whose signature holds
	Source     *Verification     `json:"carried,omitempty"` // of the run that a quiet night carries
	// Untrusted means that the reader configured signers, and that a statement is by none of them.
	Untrusted bool `json:"untrusted,omitempty"`
	// Excerpt means that the folder is another harness's, with valid signatures and only some of the signed files.
	Excerpt bool `json:"excerpt,omitempty"`
}

// Holds reports whether facts may be taken from the run.
func (v Verification) Holds() bool {
	return !v.Untrusted && (v.Trust == Trusted || v.Trust == Intact || v.Excerpt)
}

// A SignedStatement is one envelope and its subjects. It is Valid if the envelope is as it was written, and the key beside it made its signature.
type SignedStatement struct {
	Folder     string `json:"folder"`
	KeyID      string `json:"keyid"`
	Valid      bool   `json:"signature_valid"`
	TrustedKey bool   `json:"trusted_key"`
	Signer     string `json:"trusted_signer,omitempty"` // the reader's name for whom it trusts
	// What the statement and its certificate say of themselves.
	Kind     string    `json:"signer_kind,omitempty"`
	Identity string    `json:"certificate_identity,omitempty"`
	Result   string    `json:"result,omitempty"`
	Subjects []Subject `json:"subjects"`
}

// A Subject is one thing that a statement signs.
type Subject struct {
	Name  string `json:"name"`
	Match Match  `json:"match"`
}

// A SealedRecord is one UDLM record. Its seal is Absent if it never had one.
type SealedRecord struct {
	File   string `json:"file"`
	Type   string `json:"resource_type"`
	State  string `json:"state"`
	Handle string `json:"handle"`
	At     string `json:"at"`
	// Fields holds its plain values by dotted path, such as result.outcome.
	Fields map[string]string `json:"fields"`
	Seal   Match             `json:"seal"`
}

// A Problem names a file and what is wrong with it.
type Problem struct {
	File   string `json:"file"`
	Match  Match  `json:"match,omitempty"`
	Detail string `json:"detail"`
}
