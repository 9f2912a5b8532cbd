package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Digest is what pages about many runs need of one.
type Digest struct {
	Page                   string // where the caller shows the run
	Repository, Team, Head string
	Ecosystem, Seed, Batch string
	Source                 string // the folder of the run that it carries
	Started                time.Time
	Problem                string // why it failed or is damaged
	Summary                figures.Summary
	Trust                  runs.Trust
	Development            bool `json:",omitempty"` // a development key signed it
	Verdicts               []runs.Verdict
	Advisories             []OpenAdvisory
	Left                   []OpenAdvisory      `json:",omitempty"` // those of the base, with the head's version
	Makers                 []runs.MakerFigures `json:",omitempty"`
	Judgements             []Judgement         `json:",omitempty"`

	// Doubt says why the run does not verify. The digest then holds nothing that the run says of its repository.
	Doubt  string `json:",omitempty"`
	Folder string `json:",omitempty"` // the name of its own
	// Languages may have more than Ecosystem.
	Languages []string `json:",omitempty"`
	// Ref is the ref as it was asked for, and Branch is the one that it led to.
	Ref, Branch string `json:",omitempty"`
	// Scope is equal for runs that looked at the same part of the same repository.
	Scope    string    `json:",omitempty"`
	Findings []Finding `json:",omitempty"`
	// Unread marks each part of the dependencies that was not looked up, and Untested each part of the code that was not
	// searched.
	Unread, Untested Marks `json:",omitempty"`
	// Packages marks each dependency by its name, and by its name and version. A quiet night has none.
	Packages Marks `json:",omitempty"`
	// Forgotten means that the first release pruned its test evidence.
	// Findings, Untested and the Summary's news are then unknown, and not empty.
	Forgotten bool `json:",omitempty"`
	// Origins are the folders of the runs whose results it reused.
	Origins []string     `json:",omitempty"`
	Claims  []runs.Claim `json:",omitempty"`
	// Check means that it is about a change, and so says nothing of its repository.
	Check bool `json:",omitempty"`
	// Rehearsals are its own, so a quiet night has none.
	Rehearsals []figures.Rehearsal `json:",omitempty"`
	// Unfetched means that it only looked up the packages of Source again.
	Unfetched bool `json:",omitempty"`
	// Commit is the whole of Head.
	Commit, RunID string `json:",omitempty"`
	// Simulated means that Started is of the demo's calendar.
	Simulated bool `json:",omitempty"`
	// OpenedRoutes let in a caller whom the base refused. A quiet night has none.
	OpenedRoutes []string `json:",omitempty"`
}

// An OpenAdvisory is one that a run found, with its draft VEX status and the outcome of the attempt at a proof.
type OpenAdvisory struct {
	ID, Summary, Package, Version, Status, Proof string

	Aliases   string `json:",omitempty"` // with spaces between them
	Malicious bool   `json:",omitempty"`
	// Unanalysed means that the run could not tell whether the code reaches it.
	Unanalysed bool `json:",omitempty"`

	Severity        runs.Severity `json:",omitempty"`
	CVSS            runs.CVSS     `json:",omitzero"`
	Ecosystem, PURL string        `json:",omitempty"`
	Fixed           string        `json:",omitempty"` // versions, with spaces between them
	Through         string        `json:",omitempty"` // the direct dependency that leads to an indirect one
	Development     bool          `json:",omitempty"` // only tests or tools need the package
}

// A Finding is a possible defect, a gap in a pipeline or a failing suite.
type Finding struct {
	Class, Package, Subject, Summary string
	Confidence                       float64 `json:",omitempty"`
	File                             string  `json:",omitempty"`
	Line                             int     `json:",omitempty"`
}

// DigestOf reduces a run to its digest, which has no Page yet.
func DigestOf(run *runs.Run, verification runs.Verification) Digest {
	return DigestWith(run, verification, goals.Assess(run, verification))
}

// DigestWith is DigestOf for a caller that has the assessment already.
func DigestWith(run *runs.Run, verification runs.Verification, assessment runs.Assessment) Digest {
	if !verification.Holds() {
		return DoubtedDigest(run, verification)
	}
	r := run.Record
	d := Digest{
		Repository: cmp.Or(r.Repository, "unnamed"), Team: r.Team, Head: words.ShortCommit(r.Head), Ecosystem: r.Ecosystem,
		Seed: r.Seed, Batch: r.Batch,
		Started: r.Started, Problem: r.Error, Summary: figures.Summarize(run), Trust: verification.Trust,
		Makers: makersOf(run), Judgements: judgementsOf(run),
		Languages: run.Tested().Record.Languages, Folder: folderOf(run), Ref: r.Args.Head, Branch: r.Branch,
		Scope:    fmt.Sprintf("%s %t %s %s", r.Remote, r.Local, r.Args.Dir, r.Args.Target),
		Findings: lastingFindings(run.Tested()), Unread: gapMarks(figures.InventoryGaps(run)),
		Untested: untestedMarks(run.Tested()), Packages: packageMarks(run.Worklist),
		Forgotten: figures.Forgotten(run), Origins: figures.ReuseOf(run).Folders(), Rehearsals: figures.RehearsalsOf(run),
		Check: r.Args.Check, Commit: r.Head, RunID: r.RunID, Simulated: !r.ReallyStarted.IsZero(),
		OpenedRoutes: figures.OpenedRoutes(run.Packages...),
	}
	d.Development = slices.ContainsFunc(verification.Statements, func(s runs.SignedStatement) bool {
		return s.Kind == runs.DevelopmentKey
	})
	if run.Carried != nil {
		d.Source, d.Unfetched = run.Carried.Folder, run.Carried.Unfetched
	}
	if len(run.Damage) > 0 {
		d.Problem = run.Damage[0].File + ": " + run.Damage[0].Detail
	}
	worklist := cmp.Or(run.Tested().Worklist, &runs.Worklist{})
	d.Advisories, d.Claims = advisoriesIn(run, worklist), worklist.Claims
	for p, x := range figures.LeftBehind(run) {
		d.Left = append(d.Left, openAdvisory(x.Advisory, p.Version, x, figures.ProofOf(run, p, x.ID)))
	}
	for _, goal := range assessment.Goals {
		d.Verdicts = append(d.Verdicts, goal.Verdict)
	}
	return d
}

func advisoriesIn(run *runs.Run, worklist *runs.Worklist) (all []OpenAdvisory) {
	if run.Lookup == nil || len(run.Lookup.Advisories) == 0 {
		return nil
	}
	paths := pathsIn(worklist)
	for _, a := range run.Lookup.Advisories {
		p, exposure := figures.ExposureTo(run, a)
		open := openAdvisory(a, a.Version, exposure, figures.ProofOf(run, p, a.ID))
		if i := slices.IndexFunc(worklist.Items, func(item runs.Item) bool { return a.About(item, item.Version) }); i >= 0 {
			item := worklist.Items[i]
			open.PURL, open.Development = item.PURL, item.Scope == runs.ScopeDevelopment
			if open.Ecosystem = item.Ecosystem; item.Via != "" {
				open.Through = paths(item)[0]
			}
		}
		all = append(all, open)
	}
	return all
}

func openAdvisory(a runs.Advisory, version string, draft runs.Exposure, proof string) OpenAdvisory {
	return OpenAdvisory{
		ID: a.ID, Summary: cmp.Or(a.Summary, a.Excerpt), Package: a.Package, Version: version, Status: draft.Status, Proof: proof,
		Aliases: strings.Join(a.Aliases, " "), Malicious: a.Malicious, Unanalysed: draft.Unanalysed || draft.Status == "",
		Severity: a.Severity, CVSS: a.CVSS, Ecosystem: a.Ecosystem, Fixed: strings.Join(a.Fixed, " "),
	}
}

// DoubtedDigest places a run that does not verify by its folder, since its own account may be forged.
func DoubtedDigest(run *runs.Run, verification runs.Verification) Digest {
	d := Digest{Trust: verification.Trust, Folder: folderOf(run), Doubt: DoubtOf(run, verification),
		Verdicts: slices.Repeat([]runs.Verdict{runs.NotMeasured}, len(goals.All))}
	d.Repository, d.Started = run.Place()
	d.Repository = cmp.Or(d.Repository, "unnamed")
	if run.Carried != nil { // the site looks at this run again when that one changes
		d.Source = run.Carried.Folder
	}
	if NeverSigned(run) {
		d.Summary.Status = runs.Incomplete
	}
	return d
}

// NeverSigned tells a run that was stopped, or is still going, from one that has lost a part of its signature.
func NeverSigned(run *runs.Run) bool {
	return run.Record.Status == runs.Running &&
		!slices.ContainsFunc([]string{runs.StatementName, runs.EnvelopeName, runs.BundleName}, func(name string) bool {
			return run.Has(runs.AttestFolder + "/" + name)
		})
}

// DoubtOf says in a clause why a run does not verify.
func DoubtOf(run *runs.Run, verification runs.Verification) string {
	switch {
	case NeverSigned(run):
		return "it was stopped before it was signed, or is still going"
	case len(verification.Problems) > 0:
		return verification.Problems[0].File + " " + verification.Problems[0].Detail
	case verification.Untrusted:
		return "no trusted signer signed it"
	}
	return "it is not signed"
}

func folderOf(run *runs.Run) string { return run.Dir[strings.LastIndex(run.Dir, "/")+1:] }

// lastingFindings leaves out changes of behaviour, which are news of one night, and what advisories already tell.
func lastingFindings(run *runs.Run) (all []Finding) {
	add := func(name string, triage *runs.Triage) {
		for _, f := range cmp.Or(triage, &runs.Triage{}).Findings {
			if f.Class == runs.ClassDefect || f.Class == runs.ClassPipeline || f.Class == runs.ClassFailingTest {
				all = append(all, Finding{f.Class, name, f.Subject, f.Summary, f.Confidence, f.File, f.Line})
			}
		}
	}
	add("", run.PipelineTriage)
	for _, p := range run.Packages {
		add(p.Package, p.Triage)
	}
	return all
}

func (d Digest) evidence() Span {
	span := Span{Text: string(d.Trust), Tone: document.TrustTone(d.Trust)}
	if !d.Verifies() && d.Summary.Status != runs.Incomplete {
		span.Tone = Bad
		if d.Trust == runs.Intact {
			span.Text = "untrusted"
		}
	}
	if d.Development && (d.Trust == runs.Intact || d.Trust == runs.Trusted) {
		span.Text += ", development key"
	}
	return span
}

func (d Digest) has(advisory string) bool {
	return slices.ContainsFunc(d.Advisories, func(a OpenAdvisory) bool { return a.ID == advisory })
}

// Verifies reports whether facts may be taken from the run.
func (d Digest) Verifies() bool { return d.Doubt == "" && d.Trust != runs.Broken }

// lookedUpAll reports whether an advisory's absence from the run means anything.
func (d Digest) lookedUpAll() bool {
	return d.Summary.Exposure.Known && !d.Summary.Exposure.Partial && d.Verifies()
}
