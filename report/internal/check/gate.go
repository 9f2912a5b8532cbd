package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// A Gate is the kinds of problem that fail a check. The zero Gate lets everything pass.
type Gate struct {
	kinds    []runs.ChangeKind
	severity runs.Severity // the least that counts
	strength int           // in percent
	unknown  bool
}

// ParseGate reads lists such as "advisory:high,access" and "strength:80".
func ParseGate(lists []string) (Gate, error) {
	g := Gate{severity: runs.Low}
	for word := range strings.FieldsFuncSeq(strings.ToLower(strings.Join(lists, ",")), func(c rune) bool { return c == ',' || c == ' ' }) {
		name, value, hasValue := strings.Cut(word, ":")
		kind := runs.ChangeKind(strings.Replace(name, "behavior", "behaviour", 1))
		switch percent, err := strconv.Atoi(strings.TrimSuffix(value, "%")); {
		case word == "unknown":
			g.unknown = true
			continue
		case kind == runs.KindAdvisory && slices.Contains(severities, runs.Severity(value)):
			g.severity = runs.Severity(value)
		case kind == runs.KindStrength && err == nil && 0 <= percent && percent <= 100:
			g.strength = percent
		case hasValue || kind == runs.KindStrength || kind == runs.KindPipeline || !slices.Contains(kinds, kind):
			return g, fmt.Errorf("%q is no gate; choose among advisory, advisory:SEVERITY (critical, high, medium or low), behaviour, "+
				"access, defect, tests, strength:N (a percentage) and unknown", word)
		}
		g.kinds = append(g.kinds, kind)
	}
	return g, nil
}

// misses also has each gate that the check could not judge at all.
func (g Gate) misses(r Report) []string {
	missed := []string{}
	for _, kind := range kinds {
		hidden := slices.ContainsFunc(r.Unknowns, func(gap runs.ChangeGap) bool { return slices.Contains(gap.Hides, kind) })
		switch counts := r.Mutants; {
		case !slices.Contains(g.kinds, kind):
		case kind == runs.KindStrength && 100*counts.Caught < g.strength*counts.Total:
			missed = append(missed, fmt.Sprintf("strength (%s, under %d%%)", words.Percent(counts.Caught, counts.Total), g.strength))
		case kind != runs.KindStrength && slices.ContainsFunc(r.Findings, func(f runs.ChangeFinding) bool { return g.counts(kind, f) }):
			missed = append(missed, string(kind))
		case hidden:
			missed = append(missed, string(kind)+" (could not be checked)")
		}
	}
	if g.unknown && len(r.Unknowns) > 0 {
		missed = append(missed, "unknown")
	}
	return missed
}

// counts takes an unrated advisory for one of any severity, and a route that lets a caller in for a change of behaviour too.
func (g Gate) counts(kind runs.ChangeKind, f runs.ChangeFinding) bool {
	if severity := severityOf(f); f.Kind == runs.KindAdvisory && kind == f.Kind {
		return isMalicious(f) || severity == runs.Unrated || severity.Rank() >= g.severity.Rank()
	}
	return f.Kind == kind || kind == runs.KindBehaviour && f.Kind == runs.KindAccess && f.Before != ""
}
