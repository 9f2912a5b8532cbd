package report

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// about answers who, what, why, where and when, leaving out what no record says.
func about(run *runs.Run) Block {
	r := run.Record
	var rows [][]Line
	answer := func(question string, parts ...any) {
		if text := line(parts...); len(text) > 0 {
			rows = append(rows, row(question, text))
		}
	}
	harness := "fleetproof"
	if r.Format != runs.Format {
		harness = "Another harness"
	}
	answer("Who", harness, clause(" (version ", code(r.HarnessVersion), ")"), ", with no person in the loop.",
		clause(" The repository belongs to ", Span{Text: r.Team}, "."), models(run))
	answer("What", "A ", cmp.Or(r.Mode, "run"), clause(" of ", code(cmp.Or(r.Remote, r.Repository)), ""), clause(" at commit ", code(r.Head), ""), ".",
		clause(" Ecosystem: ", Span{Text: r.Ecosystem}, "."))
	answer("Why", "To find the advisories that apply to the repository, and tests that would notice a change in its behaviour.")
	answer("Where", where(run))
	if !r.Finished.IsZero() {
		answer("When", "Started at ", moment(r.Started), " and took ", seconds(r.Finished.Sub(r.Started).Seconds()), ".")
	} else if !r.Started.IsZero() {
		answer("When", "Started at ", moment(r.Started), ".")
	}
	answer("Run", code(r.RunID))
	answer("Seed", code(r.Seed))
	return table(rows, "Question", "Answer")
}

// clause is nothing if its fact is missing.
func clause(before string, fact Span, after string) Line {
	if fact.Text == "" {
		return nil
	}
	return line(before, fact, after)
}

func models(run *runs.Run) Line {
	for _, p := range run.Packages {
		if p.Manifest != nil && p.Manifest.Model != nil {
			return clause(" The tests were written by the model ", Span{Text: p.Manifest.Model.ID, Code: true, File: p.Path(runs.ManifestFile)}, ".")
		}
	}
	return nil
}

func where(run *runs.Run) Line {
	for _, p := range run.Packages {
		if p.Results != nil && p.Results.Target.Class != "" {
			target := p.Results.Target
			return line("In a ", link(target.Class+" sandbox", p.Path(runs.ResultsFile)), clause(" (", Span{Text: target.Identity}, ")"), ".",
				clause(" Network: ", Span{Text: target.Isolation.Network}, "."))
		}
	}
	return nil
}

// repeatBlocks gives the command that repeats a run of ours.
func repeatBlocks(r runs.Record) []Block {
	if r.Format != runs.Format || r.Head == "" {
		return nil
	}
	words := []string{"fleetproof", "run", "--head", r.Head, "--seed", r.Seed, "--target", r.Args.Target, "--keep", r.Args.Keep}
	for _, tag := range r.Args.Tags {
		words = append(words, "--tag", tag)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return []Block{fold("Repeat this run",
		paragraph("With the same versions of fleetproof and Go, in a clone of the repository:"),
		Block{Listing: &Listing{Language: "sh", Text: strings.Join(words, " ") + " ."}})}
}

var plainWord = regexp.MustCompile(`^[\w./:@=-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
