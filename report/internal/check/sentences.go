package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

type (
	line = document.Line
	span = document.Span
)

var join = document.Join

func code(text string) span { return document.Code(words.Clipped(text)) }

func strong(text string) span { return span{Text: text, Strong: true} }

var labels = map[runs.ChangeKind]string{
	runs.KindAccess: "Access", runs.KindAdvisory: "Advisory", runs.KindTests: "Tests", runs.KindDefect: "Crash",
	runs.KindBehaviour: "Behaviour", runs.KindPipeline: "CI", runs.KindStrength: "Not caught",
}

func place(file string, number int) string {
	if number == 0 {
		return file
	}
	return fmt.Sprint(file, ":", number)
}

// sentence says what a finding is, without its place.
func sentence(f runs.ChangeFinding) line {
	detail := words.Clipped(words.FirstLine(f.Detail))
	switch subject := code(f.Subject); {
	case f.Kind == runs.KindAdvisory:
		return advisorySentence([]runs.ChangeFinding{f})
	case f.Kind == runs.KindStrength:
		_, after := firstDifference(f)
		return join("No test notices if this line becomes ", code(cmp.Or(after, "nothing")), ".")
	case f.Kind == runs.KindPipeline:
		return join(detail)
	case f.Unbuilt:
		return join(subject, " does not build or load", document.Clause(": ", code(detail), ""), ".")
	case f.Kind == runs.KindTests && f.Before != "":
		return join(subject, " fails, and passed at the base.")
	case f.Kind == runs.KindTests:
		return join(subject, " fails.")
	case f.Detail != "":
		return join(subject, " ", detail, call(f))
	case f.Kind == runs.KindAccess:
		return join(subject, " no longer refuses a caller: ", code(f.Before), " became ", code(f.After), ".", call(f))
	case f.Reproducer == "":
		return join(subject, " is gone, which may break its callers.")
	default:
		return join(subject, " gives ", code(f.After), ", where the base gave ", code(f.Before), ".", call(f))
	}
}

// call is the last of a reproducer's commands. The others log in, or make what it is about.
func call(f runs.ChangeFinding) line {
	commands := strings.Split(f.Reproducer, "\n")
	if !strings.Contains(f.Subject, " /") || len(commands) == 1 {
		return document.Clause(" Try ", code(f.Reproducer), ".")
	}
	return join(" Try ", code(commands[len(commands)-1]), ", after the set-up in the run's README.")
}

// advisorySentence takes the findings of one package, worst first.
func advisorySentence(found []runs.ChangeFinding) line {
	const most = 4
	first := found[0]
	said := join(code(first.Subject), " ", document.Clause("from ", span{Text: first.Before}, " to "), first.After, " brings ")
	for i, f := range found[:min(len(found), most)] {
		a := cmp.Or(f.Advisory, &runs.Advisory{})
		rating := string(severityOf(f))
		if a.Malicious {
			rating = "malicious"
		} else if a.CVSS.Score > 0 {
			rating += fmt.Sprintf(", CVSS %.1f", a.CVSS.Score)
		}
		if f.Reached {
			rating += ", reached by the code"
		}
		said = join(said, map[bool]string{true: ", "}[i > 0], code(a.ID), " (", rating, ")")
	}
	if len(found) > most {
		said = join(said, " and ", len(found)-most, " more")
	}
	return join(said, ".")
}

// firstDifference is the first line that a mutant changes, before and after.
func firstDifference(f runs.ChangeFinding) (before, after string) {
	was, is := strings.Split(f.Before, "\n"), strings.Split(f.After, "\n")
	for len(was) > 1 && len(is) > 1 && was[0] == is[0] {
		was, is = was[1:], is[1:]
	}
	return strings.TrimSpace(was[0]), strings.TrimSpace(is[0])
}

// named tells a name from a description, such as "the changed dependencies".
func named(subject string) span {
	if strings.HasPrefix(subject, "the ") || strings.HasPrefix(subject, "some ") {
		return span{Text: words.Capitalised(words.Clipped(subject))}
	}
	return code(subject)
}

func gapSentence(gap runs.ChangeGap) line {
	return join(named(cmp.Or(gap.Subject, gap.File)), ": ", strings.TrimSuffix(words.Clipped(strings.Join(strings.Fields(gap.Reason), " ")), "."), ".")
}

// subject names the commit that was checked.
func (r Report) subject() line {
	if r.Uncommitted {
		return join("the uncommitted work")
	}
	return join(code(words.ShortCommit(r.Head)))
}

// headline is all of a report that has nothing to say.
func (r Report) headline() line {
	problems, decided := len(r.Findings)-len(r.of(runs.KindStrength)), ""
	if r.Decided > 0 {
		decided = " Decisions cover " + words.Count(r.Decided, "finding") + "."
	}
	var said line
	switch {
	case r.Failure != "":
		return join(strong("fleetproof could not check"), " ", r.subject(), ": ", code(words.FirstLine(r.Failure)))
	case r.Files == 0:
		return join("fleetproof has nothing to check in ", r.subject(), ": no file differs from the base.")
	case r.OnlyDocuments:
		return join("fleetproof ran nothing for ", r.subject(), ": only documents changed.")
	case problems > 0:
		said = join(strong("fleetproof found "+words.Count(problems, "problem")), " in ", r.subject(), ".")
	case len(r.Unknowns) > 0:
		said = join(strong("fleetproof could not check all"), " of ", r.subject(), ", and found no problem in the rest: ", r.work(), ".")
	case len(r.Findings) > 0:
		said = join(strong("fleetproof found changed lines that no test checks"), " in ", r.subject(), ".")
	default:
		said = join("fleetproof found nothing in ", r.subject(), ": ", r.work(), ".")
	}
	if len(r.Misses) > 0 {
		said = join(said, " ", strong("The check fails"), " on ", words.List(r.Misses), ".")
	}
	return join(said, decided)
}

func (r Report) work() string {
	calls, tests := "no call was compared", "no test was run"
	if r.Calls > 0 {
		calls = words.Count(r.Calls, "call") + " gave the same as at the base"
	}
	if r.TestsPassed > 0 {
		tests = words.Count(r.TestsPassed, "test") + " passed"
	}
	return calls + ", and " + tests
}
