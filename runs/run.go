package runs

import "slices"

// A Run is the records of one run folder. A nil record is absent or damaged.
type Run struct {
	Dir   string
	Files []string // sorted
	// Damage lists the files that are there and cannot be read.
	Damage []Problem
	// Record is never nil; for another harness's folder it is filled in from the index.
	Record    Record
	Selfcheck *Selfcheck
	Worklist  *Worklist
	Lookup    *Lookup
	Pipeline  *Pipeline
	// Environment is nil if the tests got nothing beside their code.
	Environment *Environment
	// Upgrades is nil if no advisory had an upgrade that could be tried, or the run was not asked to try any.
	Upgrades *Upgrades
	// Change is set for a check that has finished.
	Change *Change
	// PipelineTriage holds the findings that belong to no package.
	PipelineTriage *Triage
	Summary        *AccountingSummary
	Packages       []*Package
	Sandboxes      map[string]*SandboxRecord // by path
	Reviews        []Review
	Pruned         *Pruned
	// A quiet night has Carried, and Source if that run lies beside it.
	Carried *Carried
	Source  *Run
	// A fold has only this and its Record. It is no run of its repository, but holds some.
	Fold *Fold
	// Another harness's own table of contents and verdicts. Ours are derived, and so never read.
	Index    *Index
	Recorded *Assessment

	snapshot *snapshot
}

// A Package is the records of one package in scope.
type Package struct {
	Item
	Facts       *Facts
	API         *API
	Exposures   *Exposures
	Usage       *Usage
	Proofs      *Proofs
	Manifest    *Manifest
	ModelWork   *ModelWork
	Results     *Results
	Mutation    *Mutation
	Relevance   *Relevance
	Triage      *Triage
	Accounting  *Accounting
	Packet      *Packet
	Patch       []byte
	VEX         *VEX
	Provenance  *Provenance
	Attestation *Attestation
	Proposal    *Proposal
}

// Has reports whether the folder holds a file.
func (r *Run) Has(file string) bool {
	_, found := slices.BinarySearch(r.Files, file)
	return found
}

// Status says how the run ended. One that claims to have ended and is not
// signed was stopped just before its last step.
func (r *Run) Status() Status {
	signed := r.Has(runEnvelope)
	switch {
	case r.Record.Status == Failed && signed:
		return Failed
	case r.Record.Status == Finished && signed:
		return Finished
	case r.Record.Format != Format && slices.ContainsFunc(r.Packages, func(p *Package) bool { return p.Attestation != nil }):
		return Finished // the other harness records no status
	}
	return Incomplete
}

// Path returns where the package keeps a file.
func (p *Package) Path(file PackageFile) string { return file.In(p.Folder) }

// FirstParty reports whether the package is the repository's own code.
func (p *Package) FirstParty() bool { return p.Change == ChangeFirstParty }

// Accepted names the tests that triage accepted.
func (p *Package) Accepted() []string {
	names := []string{}
	if p.Triage != nil {
		for _, test := range p.Triage.Tests {
			if test.Fate() == TestAccepted {
				names = append(names, test.Name)
			}
		}
	}
	return names
}

// Result returns a test's result, or nil if it has none.
func (p *Package) Result(test string) *TestResult {
	if p.Results != nil {
		for i := range p.Results.Tests {
			if p.Results.Tests[i].Name == test {
				return &p.Results.Tests[i]
			}
		}
	}
	return nil
}
