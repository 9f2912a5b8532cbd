package runs

import (
	"os"
	"path"
	"path/filepath"
	"time"
)

// Carried is carried.json: the earlier run whose test evidence a quiet night relies on.
type Carried struct {
	RunID     string    `json:"run_id"`
	Folder    string    `json:"folder"` // beside the quiet run's own
	Started   time.Time `json:"started"`
	Statement string    `json:"statement_digest"`
	// Lookup takes the place of intake/vulns.json, where that would repeat a long list.
	Lookup *Recheck `json:"lookup,omitempty"`
	// Unfetched means that the repository was not looked at, so it may have changed. Its advisories may differ from that run's.
	Unfetched bool `json:"unfetched,omitempty"`
}

// A Recheck is a lookup that passed, and found exactly the advisories that the carried run's did.
type Recheck struct {
	Same      int        `json:"same_advisories"` // their number
	Source    string     `json:"source"`
	Digest    string     `json:"database_digest,omitempty"`
	Gaps      []Gap      `json:"gaps,omitempty"`
	Databases []Database `json:"databases,omitempty"`
}

// Pruned is pruned.json: what was removed from a run, and what it had shown.
type Pruned struct {
	At        time.Time         `json:"at"`
	Statement string            `json:"statement_digest"` // of the run's own
	Files     map[string]string `json:"files"`            // digests, by path
	Bytes     int               `json:"bytes"`
	Goals     []Goal            `json:"goals"`
	Figures   Figures           `json:"figures"`
	// Rules is the edition of the goals' rules that gave Goals. The first wrote none.
	Rules int `json:"goal_rules,omitempty"`
	// Facts is absent from the records of the first release, which also removed the proofs and the findings.
	Facts *PrunedFacts `json:"facts,omitempty"`
}

// PrunedFacts are what else a fleet's pages took from the removed files.
type PrunedFacts struct {
	// The counts of the comparison with the repository's own suite.
	Compared       int `json:"compared"`
	BaselineKilled int `json:"baseline_killed"`
	MergedKilled   int `json:"merged_killed"`
	Gain           int `json:"gain"`
	Unscored       int `json:"unscored"`
	// Untested names the parts of the repository that were left out.
	Untested []string `json:"untested,omitempty"`
	// CaughtUp holds, by the id of a quiet night, the goals that its attempts at proofs had changed.
	CaughtUp map[string][]Goal `json:"caught_up,omitempty"`
	// Strengths is empty for a run that did not measure the repository's own suite.
	Strengths []PackageStrength `json:"strengths,omitempty"`
}

// Figures are the headline counts that rest on the removed files.
type Figures struct {
	Killed     int            `json:"killed"`
	Valid      int            `json:"valid"`
	Sites      int            `json:"sites"`
	SitesTotal int            `json:"sites_total"`
	Offered    int            `json:"tests_offered"`
	Defects    int            `json:"defects"`
	Gaps       int            `json:"gaps"`
	Makers     []MakerFigures `json:"generators,omitempty"`
}

// MakerFigures are what one maker's tests did, and what they cost.
type MakerFigures struct {
	Maker
	Offered int     `json:"tests_offered"`
	Kills   int     `json:"kills"`
	Proofs  int     `json:"proofs"`
	Spend   Spend   `json:"spend,omitzero"`
	Cost    float64 `json:"cost,omitempty"`
}

// Tested returns the run that holds this one's test evidence.
func (r *Run) Tested() *Run {
	if r.Source != nil {
		return r.Source
	}
	return r
}

// Idle reports whether this is a quiet night that ran no code. One that goes on with deferred proofs passes the self-check first.
func (r *Run) Idle() bool { return r.Carried != nil && !r.Has(SelfcheckFile) }

// Cite returns the path, from this run's folder, of a file of Tested.
func (r *Run) Cite(file string) string {
	if r.Source != nil && (!caughtUp(file) || !r.Has(file)) {
		return "../" + r.Carried.Folder + "/" + file
	}
	return file
}

// caughtUp selects the files that a quiet night writes anew for a package whose deferred attempts it goes on with.
func caughtUp(file string) bool {
	return path.Base(file) == ProofsFile.Name || path.Base(file) == VEXFile.Name
}

func isSibling(name string) bool {
	return filepath.IsLocal(name) && filepath.Base(name) == name && !hidden(name)
}

// loadSource returns nil unless the carried run lies beside the night. A quiet night is never itself carried.
func (r *Run) loadSource() *Run {
	dir := filepath.Join(r.Dir, "..", r.Carried.Folder)
	if info, err := os.Lstat(dir); !isSibling(r.Carried.Folder) || err != nil || !info.IsDir() {
		return nil
	}
	if source := examine(dir, func(dir string) (*Run, error) { return loadAlone(dir, nil) }); source.Carried == nil && source.Fold == nil {
		return source
	}
	return nil
}

// carry gives a quiet night its own copy of the carried run, with the night's attempts at proofs in it.
func (l loader) carry(source *Run) {
	if source == nil {
		return
	}
	run := l.run
	run.Source = new(*source)
	run.Source.Packages = nil
	for _, p := range source.Packages {
		p = new(*p)
		if proofs := decode[Proofs](l, p.Path(ProofsFile)); proofs != nil {
			p.Proofs, p.VEX = proofs, decode[VEX](l, p.Path(VEXFile))
		}
		run.Source.Packages = append(run.Source.Packages, p)
	}
	if again, first := run.Carried.Lookup, source.Lookup; again != nil && first != nil && first.Status == Pass && len(first.Advisories) == again.Same {
		run.Lookup = &Lookup{Status: Pass, Source: again.Source, Digest: again.Digest, Advisories: first.Advisories, Gaps: again.Gaps, Databases: again.Databases}
	}
}
