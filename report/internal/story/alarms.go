package story

import (
	"cmp"
	"slices"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A paragraph has room for this many names. The sections below have them all.
const namesShown = 5

func nameList(names []string) (list Line) {
	for i, name := range names[:min(len(names), namesShown)] {
		if i > 0 {
			list = line(list, ", ")
		}
		list = line(list, code(name))
	}
	if len(names) > namesShown {
		list = line(list, " and ", len(names)-namesShown, " more")
	}
	return list
}

func maliciousSentence(run *runs.Run) Line {
	var names []string
	for _, a := range cmp.Or(run.Lookup, &runs.Lookup{}).Advisories {
		if name := a.Package + " " + a.Version; a.Malicious && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return line(Span{Text: "Malicious.", Tone: Bad}, " The repository depends on ",
		words.Count(len(names), "malicious package"), ": ", nameList(names), ". ")
}

// failingSentence blames the commit only for tests that were seen to pass at the base, and only while that is news.
func failingSentence(isNews bool, packages ...*runs.Package) Line {
	var broken, failing []string
	for _, p := range packages {
		for _, f := range figures.FindingsOf(p, runs.ClassFailingTest) {
			if f.PassedAtBase && isNews {
				broken = append(broken, f.Subject)
			} else {
				failing = append(failing, f.Subject)
			}
		}
	}
	if len(broken)+len(failing) == 0 {
		return nil
	}
	sentence := line(Span{Text: "The repository's own tests fail.", Tone: Bad}, " ")
	if len(broken) > 0 {
		sentence = line(sentence, "Passing at the base, and failing at this commit: ", nameList(broken), ". ")
	}
	if len(failing) > 0 {
		sentence = line(sentence, "Failing in the sandbox, which has no network or services: ", nameList(failing), ". ")
	}
	return sentence
}
