package fleet

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/runs"
)

// Marks is a set of names, each as a short hash.
// A site keeps the digest of every run, and whole inventories would not fit.
type Marks []byte

// With 2,000 marks in a set, another name passes for one of them once in 500 million tries.
const markSize = 5

func markOf(parts ...string) []byte {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return sum[:markSize]
}

func (m Marks) has(mark []byte) bool {
	for one := range slices.Chunk(m, markSize) {
		if bytes.Equal(one, mark) {
			return true
		}
	}
	return false
}

func (m Marks) within(other Marks) bool {
	for one := range slices.Chunk(m, markSize) {
		if !other.has(one) {
			return false
		}
	}
	return true
}

func gapMarks(gaps []runs.Gap) (marks Marks) {
	for _, gap := range gaps {
		marks = append(marks, markOf(gap.Subject, gap.Reason)...)
	}
	return marks
}

// untestedMarks goes by subjects alone, since a compiler's message changes with every edit.
func untestedMarks(run *runs.Run) (marks Marks) {
	if run.Record.Args.Target == runs.TargetDependencies {
		marks = markOf("the repository's own code")
	}
	for _, subject := range untestedParts(run) {
		marks = append(marks, markOf(subject)...)
	}
	return marks
}

func untestedParts(run *runs.Run) (subjects []string) {
	if run.Pruned != nil && run.Pruned.Facts != nil {
		return run.Pruned.Facts.Untested
	}
	for _, gap := range figures.GapsOf(run) {
		if gap.File != runs.LookupFile && !strings.HasSuffix(gap.Subject, figures.AtTheBase) {
			subjects = append(subjects, gap.Subject)
		}
	}
	return subjects
}

func packageMarks(worklist *runs.Worklist) (marks Marks) {
	if worklist == nil {
		return nil
	}
	for _, item := range worklist.Items {
		marks = append(append(marks, markOf(item.Package)...), markOf(item.Package, item.Version)...)
	}
	return marks
}
