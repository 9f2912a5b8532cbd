package runs

import "time"

// Carried is carried.json: the earlier run whose test evidence a quiet night relies on.
type Carried struct {
	RunID     string    `json:"run_id"`
	Folder    string    `json:"folder"` // beside the quiet run's own
	Started   time.Time `json:"started"`
	Statement string    `json:"statement_digest"`
}

// Pruned is pruned.json: what was removed from a run, and what it had shown.
type Pruned struct {
	At        time.Time         `json:"at"`
	Statement string            `json:"statement_digest"` // of the run's own
	Files     map[string]string `json:"files"`            // digests, by path
	Bytes     int               `json:"bytes"`
	Goals     []Goal            `json:"goals"`
	Figures   Figures           `json:"figures"`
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

// Cite returns the path, from this run's folder, of a file of Tested.
func (r *Run) Cite(file string) string {
	if r.Source != nil {
		return "../" + r.Carried.Folder + "/" + file
	}
	return file
}
