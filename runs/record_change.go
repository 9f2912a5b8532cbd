package runs

// Change is change.json: what a check found that a change brings. Nothing in it is about code that the change left alone.
type Change struct {
	Files int `json:"files"` // how many differ from the base
	// OnlyDocuments means that no code was run.
	OnlyDocuments bool            `json:"only_documents,omitempty"`
	Findings      []ChangeFinding `json:"findings"`
	Unknowns      []ChangeGap     `json:"unknowns"`
	// Compared counts the functions and routes that got the same Calls at both commits.
	Compared int `json:"compared"`
	Calls    int `json:"calls"`
	// TestsPassed counts the repository's own tests that the change can affect, and that pass.
	TestsPassed int            `json:"tests_passed"`
	Mutants     ChangedMutants `json:"mutants"`
	// Offered are the generated tests in the run's patches.
	Offered []string `json:"tests_offered,omitempty"`
	// Night is the earlier run whose stored results helped, if any.
	Night *Origin `json:"reused,omitempty"`
}

// ChangedMutants counts the mutants of changed lines, except on those that were seen to keep their behaviour.
type ChangedMutants struct {
	Total   int `json:"total"`
	Caught  int `json:"caught"`
	Unknown int `json:"unknown"`
}

// A ChangeKind is a kind of problem that a change can bring.
type ChangeKind string

// The kinds.
const (
	KindAdvisory  ChangeKind = "advisory"
	KindAccess    ChangeKind = "access"
	KindBehaviour ChangeKind = "behaviour"
	KindDefect    ChangeKind = "defect"
	KindTests     ChangeKind = "tests"    // a test that fails, or code that no longer builds
	KindStrength  ChangeKind = "strength" // a mutant that the repository's tests do not catch
	KindPipeline  ChangeKind = "pipeline"
)

// A ChangeFinding is one problem. Its Class, Package and Subject are those that a night's finding would have.
type ChangeFinding struct {
	Kind    ChangeKind `json:"kind"`
	Class   string     `json:"class,omitempty"`
	Package string     `json:"package,omitempty"`
	Subject string     `json:"subject"`
	File    string     `json:"file,omitempty"`
	Line    int        `json:"line,omitempty"`
	// Detail is in the words of the code or of a tool, such as a crash's message.
	Detail string `json:"detail,omitempty"`
	// Before and After are a call's results at the two commits, a package's versions, or a mutant's lines.
	Before     string    `json:"before,omitempty"`
	After      string    `json:"after,omitempty"`
	Reproducer string    `json:"reproducer,omitempty"`
	Advisory   *Advisory `json:"advisory,omitempty"`
	Reached    bool      `json:"reached,omitempty"` // the code calls what the advisory names
	Unbuilt    bool      `json:"unbuilt,omitempty"` // Subject is code that does not build or load
}

// A ChangeGap is something that the check could not find out.
type ChangeGap struct {
	Gap
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Hides are the kinds of problem of which the check can say nothing at all for that reason.
	Hides []ChangeKind `json:"hides,omitempty"`
}

// Reasons of a ChangeGap about code that has changed.
const (
	NotCompared = "no call ran it at both commits"
	NotFollowed = "it is no code that fleetproof can follow"
)
