package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/sarif"
	"github.com/fleetproof/fleetproof/runs"
)

// A mark is a finding or an unknown on a line of the change.
type mark struct {
	rule, title, text, id string
	file                  string
	line                  int
	level                 string // error, warning or note
	score                 float64
}

func (r Report) marks() (marks []mark) {
	for _, f := range r.Findings {
		m := mark{rule: string(f.Kind), title: labels[f.Kind], text: sentence(f).String(), file: f.File, line: max(f.Line, 1), level: "error"}
		switch {
		case f.Advisory != nil:
			m.rule, m.score = f.Advisory.ID, f.Advisory.CVSS.Score
		case f.Kind == runs.KindBehaviour || f.Kind == runs.KindPipeline:
			m.level = "warning"
		case f.Kind == runs.KindStrength:
			m.level = "note"
		}
		m.id = runs.Digest(fmt.Append(nil, m.rule, " ", f.Subject))
		marks = append(marks, m)
	}
	for _, gap := range r.Unknowns {
		marks = append(marks, mark{
			rule: "unknown", title: "Not checked", text: gapSentence(gap).String(), file: gap.File, line: max(gap.Line, 1), level: "note",
			id: runs.Digest(fmt.Append(nil, gap.File, " ", gap.Subject)),
		})
	}
	return marks
}

// SARIF says that it is no success if the check could not judge some kind of problem.
func (r Report) SARIF() ([]byte, error) {
	var problem string
	if r.Failure != "" || slices.ContainsFunc(r.Unknowns, func(gap runs.ChangeGap) bool { return len(gap.Hides) > 0 }) {
		problem = r.headline().String()
	}
	log := sarif.New(problem)
	for _, m := range r.marks() {
		log.Add(sarif.Result{Rule: m.rule, About: m.title, Score: m.score, Level: m.level, Text: m.text, ID: m.id, File: m.file, Line: m.line})
	}
	return log.JSON()
}

// CodeQuality is GitLab's report. Each of its entries needs a file, so one without any names the top folder.
func (r Report) CodeQuality() ([]byte, error) {
	type entry struct {
		Description string `json:"description"`
		Check       string `json:"check_name"`
		Fingerprint string `json:"fingerprint"`
		Severity    string `json:"severity"`
		Location    struct {
			Path  string `json:"path"`
			Lines struct {
				Begin int `json:"begin"`
			} `json:"lines"`
		} `json:"location"`
	}
	entries, marks := []entry{}, r.marks()
	if r.Failure != "" { // an empty report would read as a clean one
		marks = []mark{{rule: "unknown", title: "Not checked", text: r.headline().String(), id: "failed", line: 1, level: "error"}}
	}
	for _, m := range marks {
		e := entry{Description: m.title + ": " + m.text, Check: m.rule, Fingerprint: strings.TrimPrefix(m.id, "sha256:")}
		e.Severity = map[string]string{"error": "critical", "warning": "major", "note": "info"}[m.level]
		e.Location.Path, e.Location.Lines.Begin = cmp.Or(m.file, "."), m.line
		entries = append(entries, e)
	}
	return json.MarshalIndent(entries, "", " ")
}

// A runner of GitHub Actions reads these letters as its own syntax.
var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations are the commands with which a job of GitHub Actions marks lines. GitHub shows ten of each level.
func (r Report) Annotations() (commands []string) {
	const most = 10
	shown := map[string]int{}
	for _, m := range r.marks() {
		if shown[m.level]++; shown[m.level] > most {
			continue
		}
		properties := "title=" + inProperty.Replace("fleetproof: "+m.title)
		if m.file != "" {
			properties += fmt.Sprintf(",file=%s,line=%d", inProperty.Replace(m.file), m.line)
		}
		commands = append(commands, fmt.Sprintf("::%s %s::%s", strings.Replace(m.level, "note", "notice", 1), properties, inMessage.Replace(m.text)))
	}
	return commands
}
