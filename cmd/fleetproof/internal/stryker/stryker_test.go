package stryker

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/fleetproof/fleetproof/runs"
)

func TestAViewerThatAppliesAReplacementGetsTheEdit(t *testing.T) {
	const source = "\n\tif a < b && \"😀é\" != c {\n\t\tcall(a,\n\t\t\tb)\r\n\t}"
	const condition = "\tif a < b && \"😀é\" != c {"
	for _, c := range []struct {
		line                   int
		before, after, replace string
	}{
		{2, condition, strings.Replace(condition, "<", "<=", 1), "<="},
		{2, condition, strings.Replace(condition, "!=", "==", 1), "=="},
		{2, condition, strings.Replace(condition, "é", "è", 1), `"😀è"`},
		{2, condition, strings.Replace(condition, "if a", "if not a", 1), "not a"},
		{3, "\t\tcall(a,\n\t\t\tb)", "\t\t", ""},
		{4, "\t\t\tb)", "\t\t\tb) or c", "b) or c"},
	} {
		at, replacement, err := locate(runs.Mutant{Line: c.line, Before: c.before, After: c.after},
			strings.SplitAfter(source, "\n"))
		offset := func(p position) int {
			lines := strings.SplitAfter(source, "\n")
			within := utf16.Decode(utf16.Encode([]rune(lines[p.Line-1]))[:p.Column-1])
			return len(strings.Join(lines[:p.Line-1], "") + string(within))
		}
		if err != nil || at.Start == at.End || replacement != c.replace {
			t.Fatalf("%q is %q at %v: %v", c.after, replacement, at, err)
		}
		got := source[:offset(at.Start)] + replacement + source[offset(at.End):]
		if want := strings.Replace(source, c.before, c.after, 1); got != want {
			t.Errorf("%q gives %q", c.after, got)
		}
	}
}

func runWith(sample *runs.Sample, mutants ...runs.Mutant) *runs.Run {
	for i := range mutants {
		m := &mutants[i]
		m.ID, m.File, m.Line, m.Before, m.After = fmt.Sprint("m", i), "a.toy", 1, "a + b", "a - b"
	}
	return &runs.Run{Packages: []*runs.Package{{
		Mutation: &runs.Mutation{Strength: &runs.Strength{Sample: sample}, Mutants: mutants[:1], Others: mutants[1:]},
		Triage:   &runs.Triage{Tests: []runs.TestDecision{{Name: "Offered", Action: runs.ActionAccept}}},
	}}}
}

func holding(text string) func(string) ([]byte, error) {
	return func(string) ([]byte, error) { return []byte(text), nil }
}

func TestOnlyAKnownKillRaisesAViewersScore(t *testing.T) {
	mutants := []runs.Mutant{
		{BaselineStatus: runs.Killed, BaselineKilledBy: "Own"},
		{BaselineStatus: runs.Survived, BaselineUnreached: true, KilledBy: []string{"Rejected", "Offered"}},
		{BaselineStatus: runs.Survived, KilledBy: []string{"Rejected"}},
		{BaselineStatus: runs.TimedOut, KilledBy: []string{"Offered"}},
		{KilledBy: []string{"Offered"}},
	}
	for _, c := range []struct {
		withPatch bool
		sample    *runs.Sample
		want      string
	}{
		{false, nil, "Killed[Own] NoCoverage[] Survived[] Survived[] Survived[] "},
		{true, nil, "Killed[Own] Killed[Offered] Survived[] Survived[] Survived[] "},
		{true, &runs.Sample{}, "Killed[Own] Killed[Offered] Survived[] Survived[] Ignored[] "},
	} {
		report, err := Of(runWith(c.sample, mutants...), c.withPatch, holding("a + b\n"))
		got := ""
		for _, m := range report.Files["a.toy"].Mutants {
			got += fmt.Sprint(m.Status, m.KilledBy, " ")
		}
		if got = strings.ReplaceAll(got, " [", "["); err != nil || got != c.want {
			t.Errorf("%+v gives %s: %v", c, got, err)
		}
	}
}

func TestSourceThatIsNotTheRunsIsRefused(t *testing.T) {
	absent := func(string) ([]byte, error) { return nil, fs.ErrNotExist }
	for _, source := range []func(string) ([]byte, error){absent, holding(""), holding("\na + b\n")} {
		if _, err := Of(runWith(nil, runs.Mutant{}), false, source); err == nil || !strings.Contains(err.Error(), "a.toy") {
			t.Errorf("the error is %v", err)
		}
	}
}
