package site

import (
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const copiesFolder = "files"

// rawPath ends in .txt, so that no server or browser takes a run's file for active content.
func rawPath(file string) string { return path.Join(copiesFolder, file) + ".txt" }

func rawAddress(file string) string { return (&url.URL{Path: rawPath(file)}).EscapedPath() }

// What every common file system takes, with room left for the path of the site.
const (
	longestName = 255
	longestPath = 768
)

// uncopyable says why the site cannot hold a copy of one of a run's files, or nothing if it can.
func uncopyable(run *runs.Run, file string) string {
	copied := rawPath(file)
	switch {
	case len(copied) > longestPath || slices.ContainsFunc(strings.Split(copied, "/"), func(name string) bool { return len(name) > longestName }):
		return "its name is too long for a copy on the site"
	case !utf8.ValidString(file):
		return "its name is not UTF-8"
	}
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if other, ends := strings.CutSuffix(dir, ".txt"); ends && run.Has(other) {
			return "its folder has the name of another file's copy on the site"
		}
	}
	return ""
}

// derived computes a file that no signature covers. What the folder has under that name may have been edited.
func derived(file string, run *runs.Run, verification runs.Verification, story report.Document) []byte {
	var record any
	switch file {
	case runs.StoryFile:
		return story.Markdown(file)
	case runs.AssessmentTextFile:
		return report.AssessmentText(run, report.Assess(run, verification)).Markdown(file)
	case runs.AssessmentFile:
		record = report.StoredAssessment(run, verification)
	default:
		record = report.Index(run)
	}
	encoded, _ := json.MarshalIndent(record, "", "  ") // it holds only plain values
	return append(encoded, '\n')
}
