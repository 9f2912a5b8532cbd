package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// SARIF has what is open in an estate of one. What is decided is marked as suppressed.
// files are its dependency files. A log of a repository that is known only in part says that it is no success.
func SARIF(repository report.Estate, standpoints []report.Standpoint, files []runs.DependencyFile) ([]byte, error) {
	var results []report.SARIFResult
	add := func(result report.SARIFResult, decision *report.Decision) {
		if decision != nil {
			result.Suppressed = inWords(decision)
		}
		results = append(results, result)
	}
	for _, s := range standpoints {
		if s.Shut.IsZero() && s.State != "cleared" {
			level := map[bool]string{true: "error", false: "warning"}[s.Severity.Rank() >= runs.High.Rank() || s.Malicious || s.Exploited]
			add(report.SARIFResult{
				Rule: s.ID, About: s.Summary, Score: s.CVSS.Score, Level: level, Text: s.Sentence, ID: s.ID, File: fileOf(s.Ecosystem, files),
			}, s.Decision)
		}
	}
	for _, f := range repository.Flaws() {
		add(report.SARIFResult{
			Rule: f.Class, About: strings.ReplaceAll(f.Class, "-", " "), Level: "warning", Text: f.Summary, ID: f.ID(),
			File: cmp.Or(f.File, fileOf("", files)), Line: f.Line,
		}, f.Decision)
	}
	if !repository.Members()[0].AllLookedUp {
		return report.SARIF(results, "Not all of this repository's advisories are known. Its page says why.")
	}
	return report.SARIF(results, "")
}

// fileOf gives the first dependency file of an ecosystem, or else of any. A run does not record which file lists which package.
func fileOf(ecosystem string, files []runs.DependencyFile) string {
	if len(files) == 0 {
		return ""
	}
	return files[max(slices.IndexFunc(files, func(f runs.DependencyFile) bool { return ecosystem != "" && f.Ecosystem == ecosystem }), 0)].Path
}
