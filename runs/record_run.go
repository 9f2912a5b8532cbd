package runs

import (
	"strings"
	"time"
)

// Status says how far a run got.
type Status string

// The statuses of a run.
const (
	Running    Status = "running"
	Finished   Status = "finished"
	Failed     Status = "failed"
	Incomplete Status = "incomplete" // never stored: a reader's word for a run with no ending
)

// Modes of a run.
const (
	ModeRescan = "rescan"
	ModeDiff   = "diff"
	ModeCheck  = "check" // its records are only about what a change can affect
)

// Values of Args.Target and Args.Keep.
const (
	TargetAll          = "all"
	TargetCode         = "code"
	TargetDependencies = "dependencies"
	KeepGain           = "gain"
	KeepAll            = "all"
)

// Record is run.json: what was run, and how it ended.
type Record struct {
	Format         string            `json:"format"`
	RunID          string            `json:"run_id"`
	Repository     string            `json:"repository"`
	Remote         string            `json:"remote,omitempty"` // never a path, and without credentials
	Team           string            `json:"team,omitempty"`
	Ecosystem      string            `json:"ecosystem,omitempty"`
	Mode           string            `json:"mode"`
	Head           string            `json:"head,omitempty"`
	Base           string            `json:"base,omitempty"`
	Seed           string            `json:"seed"`
	Batch          string            `json:"batch,omitempty"`
	Args           Args              `json:"args"`
	Status         Status            `json:"status"`
	Error          string            `json:"error,omitempty"`
	Started        time.Time         `json:"started"`
	Finished       time.Time         `json:"finished,omitzero"`
	HarnessVersion string            `json:"harness_version"`
	Tools          map[string]string `json:"tools,omitempty"`
	Timings        []Timing          `json:"timings,omitempty"`
	// Branch is the branch or tag that Head was taken from. It is empty for a commit that was named by its id.
	Branch string `json:"branch,omitempty"`
	// Languages has every language of which the commit has a manifest or lock file. Ecosystem has only the main ones.
	Languages []string `json:"languages,omitempty"`
	// Local means that the commit came from a checkout on the machine, which may differ from Remote.
	Local bool `json:"local,omitempty"`
	// CheckoutDiffers means that a batch took Branch from a local checkout which stood at another commit.
	CheckoutDiffers bool `json:"checkout_differs,omitempty"`
	// Installed gives, for each language of the commit, the toolchains that the machine had.
	Installed map[string]string `json:"installed,omitempty"`
	// Stopped lists the work for which the deadline left no time. With any, the run's results are partial.
	Stopped []Undone `json:"stopped,omitempty"`
	// ReallyStarted is set if the run's other times are of the demo's simulated calendar. It is Started by the machine's clock.
	ReallyStarted time.Time `json:"really_started,omitzero"`
}

// Undone is a part of the work that was not finished in time. Nothing of it is in the results.
type Undone struct {
	Gap
	Folder string `json:"folder"` // of the package that it belongs to
}

// Args are the settings that decide a run's result.
type Args struct {
	Head   string   `json:"head,omitempty"` // the ref as it was asked for
	Base   string   `json:"base,omitempty"`
	Target string   `json:"target,omitempty"`
	Keep   string   `json:"keep,omitempty"`
	Tags   []string `json:"tags,omitempty"`
	Dir    string   `json:"dir,omitempty"`    // only what lies in this folder of the repository
	Budget string   `json:"budget,omitempty"` // the highest level that a package may get
	Model  *Model   `json:"model,omitempty"`
	// Check narrows the run to what the head has changed since it left Base. With Worktree, the head includes uncommitted work.
	Check    bool `json:"check,omitempty"`
	Worktree bool `json:"worktree,omitempty"`
	// MaxRequestLines limits a pull request's tests. Zero stands for 400.
	MaxRequestLines int `json:"max_request_lines,omitempty"`
	// OwnDecisions means that what the repository's own OpenVEX and osv-scanner.toml say of advisories counts.
	OwnDecisions bool `json:"own_decisions,omitempty"`
	// Rejected are tests that are not offered again.
	Rejected []Rejection `json:"rejected,omitempty"`
	// Env, Setup and Services are for the repository's own tests. Each is inferred if it is nil, and not if it is empty.
	Env      map[string]string `json:"env,omitzero"`
	Setup    []string          `json:"setup,omitzero"`
	Services []string          `json:"services,omitzero"`
}

// A Timing is one finished stage.
type Timing struct {
	Stage   string    `json:"stage"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"duration_s"`
}

// Index is run-index.json, a derived table of contents.
type Index struct {
	Format     string                `json:"format"`
	Repository string                `json:"repository"`
	Ecosystem  string                `json:"ecosystem"`
	Mode       string                `json:"mode"`
	Base       *string               `json:"base"`
	Head       string                `json:"head"`
	RunID      string                `json:"run_id"`
	Started    time.Time             `json:"started"`
	Stages     map[string]IndexStage `json:"stages"`
	Packages   []IndexPackage        `json:"packages"`
	Catalogue  []CatalogueEntry      `json:"catalogue"`
}

// IndexStage says whether a stage left records.
type IndexStage struct {
	Present bool `json:"present"`
	// Only the other harness writes the rest.
	Generated time.Time     `json:"generated,omitzero"`
	Summary   IntakeSummary `json:"summary,omitzero"`
}

// IntakeSummary is what the other harness's index says of its work list.
type IntakeSummary struct {
	Rows           int  `json:"work_list_rows"`
	Changed        int  `json:"changed"`
	WithAdvisories *int `json:"with_advisories_at_head"`
}

// IndexPackage names a package in scope.
type IndexPackage struct {
	Package    string `json:"package"`
	Folder     string `json:"folder,omitempty"`
	FirstParty bool   `json:"first_party"`
	Depth      int    `json:"depth"`
	Version    string `json:"new_version"`
}

// A CatalogueEntry says who a file is for.
type CatalogueEntry struct {
	Path     string `json:"path"`
	Audience string `json:"audience"`
	Purpose  string `json:"purpose"`
}

// Outcome is how a check, a probe or a test ended.
type Outcome string

// The outcomes.
const (
	Pass          Outcome = "pass"
	Fail          Outcome = "fail"
	Skipped       Outcome = "skipped"
	NotRun        Outcome = "not-run"
	DidNotCompile Outcome = "did-not-compile"
	NotAtBase     Outcome = "absent" // the base lacks the function, or declares it otherwise
	NoVersion     Outcome = "na"
)

// Selfcheck is stage 0.
type Selfcheck struct {
	Passed    bool      `json:"passed"`
	Checks    []Check   `json:"checks"`
	Sandbox   Probe     `json:"sandbox"`
	Model     Probe     `json:"model"`
	Spend     Spend     `json:"model_spend,omitzero"`
	Generated time.Time `json:"generated"`
}

// A Check is one entry of the failure register, or one attempt of a probe.
type Check struct {
	ID     string  `json:"id,omitempty"`
	Title  string  `json:"title"`
	Status Outcome `json:"status"`
	Detail string  `json:"detail,omitempty"`
}

// A Probe is a trial of something that the run relies on.
type Probe struct {
	Status   Outcome `json:"status"`
	Reason   string  `json:"reason,omitempty"`
	Attempts []Check `json:"attempts,omitempty"`
}

// Verdict is a goal's result.
type Verdict string

// The verdicts.
const (
	Met           Verdict = "met"
	NotMet        Verdict = "not met"
	NotApplicable Verdict = "not applicable"
	NotMeasured   Verdict = "not measured"
)

// Assessment is the run against the thirteen goals.
type Assessment struct {
	Goals []Goal `json:"goals"`
}

// A Goal is one verdict, with what was measured and the files that were read.
type Goal struct {
	ID          string   `json:"id"`
	Goal        string   `json:"goal"`
	Verdict     Verdict  `json:"verdict"`
	Measurement string   `json:"measurement"`
	Evidence    []string `json:"evidence_ref"`
}

// JoinEcosystems gives the Ecosystem of a repository that has several.
func JoinEcosystems(names []string) string { return strings.Join(names, ", ") }

// SplitEcosystems is the reverse. For nothing, it gives one empty name.
func SplitEcosystems(joined string) []string { return strings.Split(joined, ", ") }
