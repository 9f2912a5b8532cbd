package simulation

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

var own = runs.Package{Item: runs.Item{Package: "app", Folder: "app", Change: runs.ChangeFirstParty}}

func advisoryOf(p int) runs.Advisory {
	return runs.Advisory{ID: fmt.Sprint("ADV-", p), Package: fmt.Sprint("lib", p), Version: flawed}
}

// write leaves the folder that a harness would have left.
func (w *world) write(name string, o *outcome, clock time.Time, batch, branch string) {
	w.serial++
	record := runs.Record{
		Format: runs.Format, RunID: fmt.Sprint(w.serial), Repository: name, Ecosystem: "go", Mode: runs.ModeRescan, Head: fmt.Sprint("commit", w.serial),
		Batch: batch, Branch: branch, Status: runs.Finished, Started: clock, Finished: clock.Add(time.Minute),
	}
	switch o.fate {
	case failed:
		record.Status, record.Error = runs.Failed, "the clone failed"
	case killed:
		record.Status = runs.Running
	}
	folder, err := runs.Create(w.config.Runs, record)
	w.must(err)
	if o.dir = folder.Dir(); o.fate != failed {
		w.must(folder.JSON(runs.LookupFile, o.lookup()))
	}
	if o.carries != nil {
		source := runs.Examine(o.carries.dir)
		w.must(folder.JSON(runs.CarriedFile, runs.Carried{
			RunID: source.Record.RunID, Folder: filepath.Base(source.Dir), Started: source.Record.Started, Statement: evidence.StatementDigest(source),
		}))
	} else if o.fate != failed {
		w.writeWork(folder, o)
	}
	if o.fate == stranger {
		w.must(w.theirs.SignRun(folder))
	} else if o.fate != killed {
		w.must(w.ours.SignRun(folder))
	}
}

// sees reports whether the run learns the truth about a package's advisory.
func (o *outcome) sees(p int) bool {
	return o.fate != lookupFailed && o.fate != failed && (o.fate != partial || p != hidden)
}

func (o *outcome) lookup() runs.Lookup {
	lookup := runs.Lookup{Status: runs.Pass, Advisories: []runs.Advisory{}}
	if o.fate == lookupFailed {
		lookup.Status, lookup.Error = runs.Fail, "no database"
	}
	for p := range packages {
		if o.sees(p) && o.flagged(p) {
			lookup.Advisories = append(lookup.Advisories, advisoryOf(p))
		}
	}
	return lookup
}

func (w *world) writeWork(folder *runs.Writer, o *outcome) {
	worklist := runs.Worklist{Items: []runs.Item{own.Item}}
	if o.fate == partial {
		worklist.Gaps = []runs.Gap{{Subject: "web/package-lock.json", Reason: "it is a pointer to a large file"}}
	}
	for p := range packages {
		if o.version[p] == absent || o.fate == partial && p == hidden {
			continue
		}
		item := runs.Item{Package: advisoryOf(p).Package, Version: o.version[p], Change: runs.ChangeNone}
		if o.sees(p) && o.flagged(p) {
			item.Folder = item.Package
			draft := runs.Exposure{Advisory: advisoryOf(p), Status: map[bool]string{true: runs.VEXNotAffected, false: runs.VEXAffected}[o.cleared[p]]}
			if o.exposed(p) && !o.reached(p) {
				draft.Status = "under_investigation"
			}
			w.must(folder.JSON(runs.ExposuresFile.In(item.Folder), runs.Exposures{Advisories: []runs.Exposure{draft}}))
		}
		worklist.Items = append(worklist.Items, item)
	}
	mutation, triage := runs.Mutation{Valid: 2, Sites: 2, SitesTotal: 2, Mutants: []runs.Mutant{{Status: runs.Survived}, {Status: runs.Survived}}}, runs.Triage{}
	if !o.weak {
		killed := runs.Mutant{Status: runs.Killed, BaselineStatus: runs.Killed}
		mutation.Killed, mutation.Mutants = 2, []runs.Mutant{killed, killed}
	}
	if o.measured {
		w.must(folder.JSON(own.Path(runs.UnitsFile), "results for reuse"))
		mutation.Strength = &runs.Strength{Sites: 2, Own: mutation.Killed, WithPatch: mutation.Killed}
		if o.suiteBroken {
			mutation.Strength = &runs.Strength{Sites: 2, Unknown: 2}
		}
	}
	if o.defective {
		triage.Findings = []runs.Finding{{Class: runs.ClassDefect, Subject: "Parse", Evidence: runs.WorklistFile}}
	}
	const worthPruning = 40 << 10
	w.must(
		folder.JSON(runs.WorklistFile, worklist), folder.JSON(own.Path(runs.ManifestFile), runs.Manifest{}), folder.JSON(own.Path(runs.MutationFile), mutation),
		folder.JSON(own.Path(runs.TriageFile), triage), folder.File("execute/app/new/"+runs.LogName, bytes.Repeat([]byte("."), worthPruning)),
	)
}

// tamper spoils a stored run, in one of the ways that would make its repository look better.
func (w *world) tamper(o *outcome) {
	record, err := os.ReadFile(filepath.Join(o.dir, runs.RecordFile))
	if o.dir == "" || err != nil || o.fate == killed || o.fate == failed {
		return
	}
	folder := runs.Reopen(o.dir)
	way := w.random.IntN(4)
	switch way {
	case 0:
		w.must(folder.JSON(runs.LookupFile, runs.Lookup{Status: runs.Pass, Source: "a forger"}))
		os.Remove(filepath.Join(o.dir, path.Join(runs.AttestFolder, runs.PublicKeyName)))
	case 1:
		os.Remove(filepath.Join(o.dir, runs.LookupFile))
	case 2:
		w.must(folder.File(runs.RecordFile, bytes.ReplaceAll(record, []byte(`"started": "202`), []byte(`"started": "201`))))
	case 3:
		w.must(os.RemoveAll(o.dir))
	}
	o.spoilt, w.changed = true, append(w.changed, filepath.Dir(o.dir))
	w.note("tampering", way, filepath.Base(o.dir))
}
