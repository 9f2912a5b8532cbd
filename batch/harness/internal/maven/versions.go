package maven

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/fleetproof/fleetproof/runs"
)

// metadata is a maven-metadata.xml: that of an artifact has its versions, and that of a snapshot its latest build.
type metadata struct {
	Versions  []string `xml:"versioning>versions>version"`
	Timestamp string   `xml:"versioning>snapshot>timestamp"`
	Build     string   `xml:"versioning>snapshot>buildNumber"`
}

func isRange(version string) bool {
	return strings.HasPrefix(version, "[") || strings.HasPrefix(version, "(")
}

func inRange(versions, version string) bool {
	constraint, err := semver.Maven.ParseConstraint(versions)
	return err == nil && constraint.Match(version)
}

func inRanges(ranges []string, version string) bool {
	return !slices.ContainsFunc(ranges, func(versions string) bool { return !inRange(versions, version) })
}

// floats is true for a requirement that only a repository's list of versions can answer.
func floats(version string) bool {
	return isRange(version) || version == "LATEST" || version == "RELEASE"
}

func admits(requirement, version string) bool {
	switch requirement {
	case version, "LATEST":
		return true
	case "RELEASE":
		return !isSnapshot(version)
	}
	return isRange(requirement) && inRange(requirement, version)
}

// choose gives the highest version that a requirement and the other ranges admit, or in a replay the one that was used.
func (r *resolver) choose(ctx context.Context, want coordinates, repositories []repository, ranges []string) (coordinates, error) {
	chosen := want
	if isRange(want.Version) && strings.HasSuffix(want.Version, "]") && !strings.Contains(want.Version, ",") {
		chosen.Version = strings.Trim(want.Version, "[] ")
	}
	if !floats(chosen.Version) || !validName.MatchString(want.name()) || reference.MatchString(want.Version) {
		return chosen, chosen.fault()
	}
	fits := func(version string) bool { return admits(want.Version, version) && inRanges(ranges, version) }
	if i := slices.IndexFunc(r.replayed, func(item runs.Item) bool { return item.Package == want.name() && fits(item.Version) }); i >= 0 {
		chosen.Version = r.replayed[i].Version
		return chosen, chosen.fault()
	}
	versions, err := r.fetcher.versions(ctx, want, repositories)
	if err != nil {
		return want, err
	}
	if versions = slices.DeleteFunc(versions, func(version string) bool { return !fits(version) }); len(versions) == 0 {
		return want, fmt.Errorf("no repository has a version of %s in %s", want.name(), want.Version)
	}
	chosen.Version = slices.MaxFunc(versions, semver.Maven.Compare)
	return chosen, chosen.fault()
}
