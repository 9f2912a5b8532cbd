package figures

import (
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// LostSource says why a quiet night knows nothing, or is empty.
func LostSource(run *runs.Run) string {
	if run.Carried == nil || run.Source != nil {
		return ""
	}
	return "the run that this night carries, " + run.Carried.Folder + ", is absent from beside it"
}

// CarriedFrom is the sentence that dates a quiet night's evidence.
func CarriedFrom(run *runs.Run) string {
	return "Carried from " + run.Carried.Started.UTC().Format(time.DateOnly) + "."
}

// LookupFile is where a run has recorded its lookup.
func LookupFile(run *runs.Run) string {
	if run.Carried != nil && run.Carried.Lookup != nil {
		return runs.CarriedFile
	}
	return runs.LookupFile
}
