package figures

import (
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Rehearsal is what pages say of an upgrade that a run tried.
type Rehearsal struct {
	Ecosystem string
	Asked     []runs.Move
	Others    int `json:",omitempty"` // packages that move with those
	Verdict   runs.UpgradeVerdict
	Detail    string
	Command   string   `json:",omitempty"`
	Edit      []string `json:",omitempty"`
	Closes    []string `json:",omitempty"`
}

// RehearsalsOf returns a run's own, in the order of its record.
func RehearsalsOf(run *runs.Run) (all []Rehearsal) {
	if run.Upgrades == nil {
		return nil
	}
	for _, r := range run.Upgrades.Rehearsals {
		others := CountIf(r.Moved, func(moved runs.Move) bool {
			return moved.To != "" && !slices.ContainsFunc(r.Asked, func(asked runs.Move) bool { return asked.Package == moved.Package })
		})
		if len(r.Asked) > 0 {
			all = append(all, Rehearsal{r.Ecosystem, r.Asked, others, r.Verdict, detailOf(r), r.Command, r.Edit, r.Closes})
		}
	}
	return all
}

// detailOf says what was seen, and what was not.
func detailOf(r runs.Rehearsal) string {
	var said []string
	add := func(holds bool, text string) {
		if holds {
			said = append(said, text)
		}
	}
	if r.Reason != "" {
		add(true, words.Clipped(words.FirstLine(r.Reason)))
	} else {
		own, generated := r.Own, r.Generated
		unjudged, unaffected := own.Unjudged+generated.Unjudged, own.Unaffected+generated.Unaffected
		add(true, "builds")
		add(len(own.Broken) > 0, "no longer passing: "+words.Some(namesOf(own.Broken), ", "))
		add(len(generated.Broken) > 0, "other results in "+words.Some(namesOf(generated.Broken), ", "))
		add(own.Passed > 0, words.Count(own.Passed, "test")+" of its own still "+map[bool]string{true: "passes", false: "pass"}[own.Passed == 1])
		add(own.Passed+len(own.Broken) == 0, "no test of its own could check it")
		add(generated.Passed > 0, "no result changed in "+words.Count(generated.Passed, "generated test"))
		add(generated.Passed+len(generated.Broken) == 0, "no generated test compared its results")
		add(r.ReusedTests > 0, "for "+words.Count(r.ReusedTests, "test")+" the result is from an earlier run, since later commits cannot have changed it")
		add(unaffected > 0, words.Count(unaffected, "passing test")+" could not tell, for using nothing that it changes")
		add(unjudged > 0, words.Count(unjudged, "test")+" could not tell, for not passing before or not passing reliably")
		add(len(r.Unchecked) > 0, "not checked: "+words.Some(r.Unchecked, ", "))
	}
	add(len(r.Gains) > 0, "it brings "+words.Count(len(r.Gains), "other advisory")+": "+words.Some(r.Gains, ", "))
	return words.Capitalised(strings.TrimSuffix(strings.Join(said, "; "), ".") + ".")
}

func namesOf(tests []runs.BrokenTest) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}

// Joint reports whether it takes several upgrades together.
func (r Rehearsal) Joint() bool { return len(r.Asked) > 1 }

// Subject names the upgrade.
func (r Rehearsal) Subject() document.Line {
	subject := document.Join(document.Code(r.Asked[0].Package), " from ", r.Asked[0].From, " to ", r.Asked[0].To)
	if r.Joint() {
		subject = document.Join("The ", len(r.Asked), " that work, together")
	}
	if r.Others > 0 {
		subject = document.Join(subject, ", with ", words.Count(r.Others, "other package"))
	}
	return subject
}

// Outcome is the verdict, and what it rests on.
func (r Rehearsal) Outcome() document.Line {
	return document.Join(UpgradeBadge(r.Verdict), " ", r.Detail)
}

// UpgradeBadge is good only if a test has checked the upgrade.
func UpgradeBadge(verdict runs.UpgradeVerdict) document.Span {
	switch verdict {
	case runs.UpgradePasses:
		return document.Span{Text: string(verdict), Tone: document.Good}
	case runs.UpgradeBuilds:
		return document.Span{Text: "untested", Tone: document.Unknown}
	case runs.UpgradeNotTried:
		return document.Span{Text: string(verdict), Tone: document.Unknown}
	}
	return document.Span{Text: string(verdict), Tone: document.Bad}
}

// Steps says how the team makes the same upgrade.
func (r Rehearsal) Steps() document.Line {
	return document.Join(document.Clause("", document.Code(r.Command), ""),
		document.Clause(". Then put these versions into ", document.Span{Text: words.List(r.Edit)}, "."))
}
