package report

import (
	"github.com/fleetproof/fleetproof/report/internal/source"
	"github.com/fleetproof/fleetproof/runs"
)

// A SourceLine is one line of a file, and what became of its mutants.
type SourceLine = source.Line

// A Source is the measured code of one run: the lines that have a mutant.
type Source = source.View

// SourceOf takes the run that holds the test evidence. It has no files if that run did not measure the repository's tests.
func SourceOf(run *runs.Run) Source { return source.Of(run) }
