package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage/rehearse"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// carry makes this a quiet night, if real work would have nothing new to go on.
func (r *run) carry(ctx context.Context) (carried bool, err error) {
	source := runs.Examine(r.env.Previous)
	var lookup runs.Lookup
	var unchanged bool
	err = r.whole(func(ctx context.Context, _ *stage.Env) error {
		if err := r.resolve(ctx); err != nil {
			return err
		}
		if unchanged = r.asBefore(ctx, source); unchanged {
			lookup = r.lookUp(ctx, source.Worklist)
		}
		return nil
	})(ctx, r.env)
	if err != nil || !unchanged {
		return false, err
	}
	// After a failed lookup real work would know no more, and the night shows its advisories as unknown.
	if lookup.Status == runs.Pass && (source.Lookup.Status != runs.Pass || !sameRecord(lookup.Advisories, source.Lookup.Advisories)) {
		return false, nil
	}
	err = r.carryFrom(ctx, source, lookup)
	return err == nil, err
}

// carryFrom writes the records of a night that relies on an earlier run for all but its lookup.
func (r *run) carryFrom(ctx context.Context, source *runs.Run, lookup runs.Lookup) error {
	r.record.Ecosystem, r.record.Tools = source.Record.Ecosystem, source.Record.Tools
	if err := r.catchUp(ctx, source, lookup); err != nil {
		return errors.Join(err, r.env.JSON(runs.LookupFile, lookup))
	}
	r.record.Timings = []runs.Timing{{Stage: "carry", Started: r.record.Started, Seconds: stage.Seconds(stage.Now().Sub(r.record.Started))}}
	r.env.Run = &runs.Run{Lookup: &lookup}
	return r.writeCarried(source, lookup)
}

// A longer lookup is not repeated night after night.
const repeatedLookupBytes = 2 << 10

// writeCarried writes intake/vulns.json whole or not at all, since its readers take its list for all the advisories.
func (r *run) writeCarried(source *runs.Run, lookup runs.Lookup) error {
	carried := runs.Carried{RunID: source.Record.RunID, Folder: r.request.Previous, Started: source.Record.Started, Statement: evidence.StatementDigest(source)}
	carried.Unfetched = r.request.AdvisoriesOnly
	encoded, err := json.MarshalIndent(lookup, "", "  ")
	_, absent := os.Stat(filepath.Join(r.env.Dir(), runs.SelfcheckFile)) // a night that went on with proofs keeps all its records
	if absent != nil && lookup.Status == runs.Pass && sameRecord(lookup.Advisories, source.Lookup.Advisories) && len(lookup.Advisories) > 0 && len(encoded) > repeatedLookupBytes {
		carried.Lookup = &runs.Recheck{Same: len(lookup.Advisories), Source: lookup.Source, Digest: lookup.Digest, Gaps: lookup.Gaps, Databases: lookup.Databases}
	} else {
		err = r.env.JSON(runs.LookupFile, lookup)
	}
	return errors.Join(err, r.env.JSON(runs.CarriedFile, carried))
}

func (r *run) asBefore(ctx context.Context, source *runs.Run) bool {
	was, is := source.Record, r.record
	if was.Head != is.Head || was.Remote != is.Remote || was.HarnessVersion != is.HarnessVersion || !sameRecord(was.Args, is.Args) {
		return false
	}
	if source.Worklist == nil || source.Lookup == nil || source.Pruned != nil || source.Carried != nil || len(source.Damage) > 0 {
		return false
	}
	// With warm caches, another night may get through all of it.
	if len(was.Stopped) > 0 {
		return false
	}
	if budget := r.request.UpgradeBudget; budget != nil && rehearse.Unfinished(source.Upgrades, *budget) {
		return false
	}
	// What did not resolve for a passing reason may do so now.
	if _, found := passingGap(source); found {
		return false
	}
	if slices.ContainsFunc(source.Packages, func(p *runs.Package) bool { return p.ModelWork != nil && p.ModelWork.Lost }) {
		return false
	}
	if !maps.Equal(was.Installed, r.installed(ctx, slices.Collect(maps.Keys(was.Installed)))) || environment.Outdated(ctx, source.Environment) {
		return false
	}
	// Our signature must not come to vouch for a folder that anyone could have put there.
	return r.trusted.Verify(source).Trust == runs.Trusted
}

// sameRecord compares values as records hold them, where an empty list and an absent one are alike.
func sameRecord(a, b any) bool {
	x, errX := json.Marshal(a)
	y, errY := json.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}
