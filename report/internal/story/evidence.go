package story

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/document"
	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/goals"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// trustSentence says what a verification found.
func trustSentence(v runs.Verification) string {
	switch v.Trust {
	case runs.Broken:
		return "The evidence is not what was signed."
	case runs.Trusted, runs.Intact:
		text := "Every signature verifies, and every signed file matches"
		if v.Pruned {
			text += " or was pruned under a signed record"
		}
		if v.Source != nil {
			text += ", in the carried run too"
		}
		if v.Untrusted {
			return text + ". But not every signature is by a signer that you trust."
		}
		return text + ". " + goals.WhoseKey(v)
	}
	if v.Excerpt {
		return "A signed file is absent. The folder is another harness's, which signs only some of its files."
	}
	return "A signature or a signed file is absent."
}

func evidenceBlocks(v runs.Verification) []Block {
	var problems []Line
	for _, problem := range v.Problems {
		problems = append(problems, problemLine(problem))
	}
	var statements, records [][]Line
	for name, s := range statementsOf(v) {
		if !s.Valid {
			statements = append(statements, row(code(name), Span{Text: "not valid", Tone: Bad}, "", ""))
			continue
		}
		folder := code(name)
		if name == s.Folder {
			folder.File = path.Join(s.Folder, runs.EnvelopeName)
		}
		statements = append(statements,
			row(folder, Span{Text: "valid", Tone: Good}, signerCell(s, v.Untrusted), subjectsMatching(s)))
	}
	if !v.Holds() { // they state facts of the run
		v.Records = nil
	}
	for _, r := range v.Records {
		seal := map[runs.Match]Span{
			runs.Matching: {Text: "holds", Tone: Good}, runs.Differing: {Text: "broken", Tone: Bad},
			runs.Absent: {Text: "none", Tone: Unknown},
		}[r.Seal]
		records = append(records, row(link(r.Type, r.File), r.State, recordSentence(r), r.At, seal))
	}
	return []Block{
		paragraph(trustSpan(v), " ", trustSentence(v), " Check it yourself with ", code("fleetproof verify"), "."),
		{List: problems},
		table(statements, "Statement", "Signature", "Signer", "Subjects"),
		fold(words.Count(len(records), "UDLM record"),
			table(records, "Record", "State", "What it says", "Written", "Seal")),
	}
}

func trustSpan(v runs.Verification) Span {
	if v.Untrusted && len(v.Problems) == 0 {
		return Span{Text: "untrusted", Tone: Bad}
	}
	return Span{Text: string(v.Trust), Tone: document.TrustTone(v.Trust)}
}

// statementsOf yields a run's statements by name, and then those of the run that it carries.
func statementsOf(v runs.Verification) iter.Seq2[string, runs.SignedStatement] {
	return func(yield func(string, runs.SignedStatement) bool) {
		for i, s := range slices.Concat(v.Statements, cmp.Or(v.Source, &runs.Verification{}).Statements) {
			name := s.Folder
			if i >= len(v.Statements) {
				name += ", in the carried run"
			}
			if !yield(name, s) {
				return
			}
		}
	}
}

func signerCell(s runs.SignedStatement, mustBeTrusted bool) Line {
	who := line(code(cmp.Or(s.Identity, words.ShortKey(s.KeyID))), clause(" ", Span{Text: s.Kind}, ""))
	if s.TrustedKey {
		return line(who, " ", Span{Text: strings.TrimSuffix("trusted as "+s.Signer, " as "), Tone: Good})
	} else if mustBeTrusted {
		return line(who, " ", Span{Text: "not trusted", Tone: Bad})
	}
	return who
}

// Evidence is a run's signatures, with every subject; for a run that does not verify, only with those that are wrong.
func Evidence(run *runs.Run, v runs.Verification) Document {
	d := Document{Title: "Evidence of " + Title(run)}
	if v.Holds() {
		d.Add("stopped", "A partial run", paragraph(stoppedNotice(run)))
	} else {
		d.Title = "Evidence of " + doubtedTitle(run)
	}
	d.Add("verification", "When the site was built", evidenceBlocks(v)...)
	for i, statement := range v.Statements {
		var rows [][]Line
		for _, subject := range statement.Subjects {
			if subject.Match == runs.Matching && !v.Holds() { // even their names tell what the run found
				continue
			}
			tone := map[runs.Match]Tone{runs.Matching: Good, runs.Differing: Bad, runs.Removed: Neutral}[subject.Match]
			rows = append(rows, row(Span{Text: subject.Name, Code: true, File: subject.Name},
				Span{Text: string(subject.Match), Tone: cmp.Or(tone, Unknown)}))
		}
		d.Add(fmt.Sprint("subjects-", i+1), "Subjects of "+statement.Folder, table(rows, "Subject", "State"))
	}
	return d
}

// recordSentence says what a UDLM record states. One that lacks a field falls back on its handle.
func recordSentence(r runs.SealedRecord) Line {
	complete := true
	field := func(name string) Span {
		complete = complete && r.Fields[name] != ""
		return code(r.Fields[name])
	}
	var sentence Line
	switch r.Type {
	case "Job":
		verb := map[string]string{"Requested": " was asked for.", "Realized": " was carried out."}[r.State]
		sentence = line("A run on ", field("parameters.repository"), " at ",
			code(words.ShortCommit(field("parameters.head").Text)), cmp.Or(verb, "."))
	case "SoftwarePackage":
		sentence = line("The repository holds or uses ", field("name"), " at ", field("version"), ".")
	case "Vulnerability":
		sentence = line("The advisory ", field("id"), " applies to it.")
	case "TestEvidence":
		_, test, _ := strings.Cut(field("test_id").Text, "::")
		test, _, _ = strings.Cut(test, "::")
		became := map[string]string{"Requested": "was put to a person", "Realized": "was merged"}[r.State]
		if became == "" {
			became = field("result.outcome").Text
		}
		sentence = line(code(test), " in ", field("file_path"), " ", became, ".")
	case "VexStatement":
		sentence = line("The draft status for ", code(path.Base(field("vulnerability_ref").Text)), " is ", field("status"),
			".")
	}
	if !complete || sentence == nil {
		return line(code(r.Handle))
	}
	return sentence
}

// VerificationLines is a verification for a terminal.
func VerificationLines(v runs.Verification) []string {
	var lines []string
	for name, s := range statementsOf(v) {
		if s.Valid {
			lines = append(lines,
				fmt.Sprintf("%s: signature valid, key %s, %s", name, words.ShortKey(s.KeyID), subjectsMatching(s)))
		} else {
			lines = append(lines, name+": signature not verified")
		}
	}
	if len(v.Records) > 0 {
		holding := figures.CountIf(v.Records, func(r runs.SealedRecord) bool { return r.Seal == runs.Matching })
		lines = append(lines,
			fmt.Sprintf("%d of %s have a seal that holds", holding, words.Count(len(v.Records), "UDLM record")))
	}
	for _, problem := range v.Problems {
		lines = append(lines, fmt.Sprintf("%s: %s %s", problem.Match, problem.File, problem.Detail))
	}
	return append(lines, fmt.Sprintf("%s: %s", v.Trust, trustSentence(v)))
}

func subjectsMatching(s runs.SignedStatement) string {
	matching := figures.CountIf(s.Subjects, func(subject runs.Subject) bool { return subject.Match == runs.Matching })
	text := fmt.Sprintf("%d of %d subjects match", matching, len(s.Subjects))
	if pruned := figures.CountIf(s.Subjects, func(subject runs.Subject) bool {
		return subject.Match == runs.Removed
	}); pruned > 0 {
		text += fmt.Sprintf(", %d pruned", pruned)
	}
	return text
}
