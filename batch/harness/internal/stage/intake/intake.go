// Package intake is stage 1: the dependency graph, its advisories, and what is in scope.
package intake

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A Lookup finds the advisories of exact versions.
type Lookup func(context.Context, *runs.Worklist) runs.Lookup

// Run resolves the graph, looks it up, and writes the work list and the SBOM.
func Run(ctx context.Context, env *stage.Env, lookUp Lookup, omitted []runs.Exclusion) error {
	env.Progress("resolving dependencies")
	var inventory, base adapter.Inventory
	err := env.Both(ctx, func(ctx context.Context) (err error) {
		inventory, err = env.Project.Resolve(ctx)
		return err
	}, func(ctx context.Context) (err error) {
		if env.Base != nil && env.Base.Project != nil {
			env.Progress("resolving the base's dependencies")
			base, err = env.Base.Project.Resolve(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	items := inventory.Items
	worklist := runs.Worklist{
		Resolver: inventory.Resolver, Items: items, Gaps: env.RedactGaps(inventory.Gaps), Untested: env.RedactGaps(inventory.Untested), Omitted: append(omitted, inventory.Omitted...),
		Files: inventory.Files,
	}
	for i, file := range worklist.Files {
		worklist.Files[i].Cause = env.Redact(file.Cause)
	}
	notePaths(items, inventory.Edges)
	if env.Run.Record.Args.OwnDecisions {
		claims, unread := claimsOf(env)
		worklist.Claims, worklist.Omitted = claims, append(worklist.Omitted, unread...)
	}
	env.Progress("looking up advisories")
	var lookup runs.Lookup
	if env.Replayed != nil {
		lookup = *env.Replayed.Lookup
	} else {
		lookup = lookUp(ctx, &worklist)
		lookup.LeftEarlier = env.LeftEarlier()
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	record := env.Run.Record
	for i := range items {
		if item := &items[i]; item.Change == runs.ChangeFirstParty {
			item.Version = report.ShortCommit(record.Head)
		} else {
			item.Advisories = advisoryIDs(lookup, *item)
		}
	}
	if env.Base != nil {
		compareWithBase(ctx, env, base, lookUp, &worklist, &lookup)
	}
	env.Project = quarantine(env.Project, items, lookup)
	folders := map[string]bool{}
	for i, item := range items {
		if inScope(item, record.Args, &lookup) {
			items[i].Folder = freeFolder(item, folders)
		}
	}
	if err := prepareEnvironments(ctx, env, inventory, lookup); err != nil {
		return err
	}
	worklist.Created = stage.Now()
	sbom, err := billOfMaterials(record, worklist, inventory.Edges)
	if err != nil {
		return err
	}
	return errors.Join(env.JSON(runs.LookupFile, lookup), env.File(runs.SBOMFile, sbom), env.JSON(runs.WorklistFile, worklist))
}

// inScope takes the dependencies that have or had an advisory, and the changed ones that production code may import.
// A check takes only those that have gained an advisory.
func inScope(item runs.Item, args runs.Args, lookup *runs.Lookup) bool {
	target := args.Target
	if item.Change == runs.ChangeFirstParty {
		return target != runs.TargetDependencies && item.Dir != ""
	} else if args.Check {
		return target != runs.TargetCode && len(stage.Gained(lookup, item)) > 0
	}
	advisories := stage.Advisories(lookup, item)
	changed := (item.OldVersion != "" || item.Change == runs.ChangeAdded) && item.Reachable != runs.NotReachable && item.Depth != runs.DepthUnknown && !item.OnlyListed
	return target != runs.TargetCode && (changed || len(advisories) > 0) || slices.ContainsFunc(advisories, func(x runs.Exposure) bool { return x.Malicious })
}

// advisoryIDs is nil, and not empty, after a failed lookup.
func advisoryIDs(lookup runs.Lookup, item runs.Item) []string {
	if !advisory.Answers(lookup, item) {
		return nil
	}
	ids := []string{}
	for _, a := range lookup.Advisories {
		if a.About(item, item.Version) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

var (
	unsafeCharacters = regexp.MustCompile(`[^\w.~+@/-]`)
	// Names that a package's own files and folders have, which a nested package's folder must not take.
	reservedSegment = regexp.MustCompile(`^(\.*|new|new-rerun|old|fixed-candidate|baseline|merged|mutation|tests|udlm|model|model-calls|.*\.(json|md|pem|patch))$`)
)

// freeFolder is the package's name, unless that would be unsafe or is taken.
func freeFolder(item runs.Item, taken map[string]bool) string {
	clean := func(name string) string {
		segments := strings.Split(unsafeCharacters.ReplaceAllString(name, "_"), "/")
		for i, segment := range segments {
			if reservedSegment.MatchString(segment) {
				segments[i] += "_"
			}
		}
		return path.Join(segments...)
	}
	folder := clean(item.Package)
	if taken[folder] {
		folder = clean(item.Package + "@" + item.Version)
	}
	for n := 2; taken[folder]; n++ {
		folder = clean(fmt.Sprintf("%s@%d", item.Package, n))
	}
	taken[folder] = true
	return folder
}
