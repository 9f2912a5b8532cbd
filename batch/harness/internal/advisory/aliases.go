package advisory

import (
	"slices"

	"github.com/fleetproof/fleetproof/runs"
)

// IDs are an advisory's own id, and then its aliases.
func IDs(a runs.Advisory) []string { return append([]string{a.ID}, a.Aliases...) }

// SameIssue reports whether two advisories share an id or an alias.
func SameIssue(a, b runs.Advisory) bool {
	return slices.ContainsFunc(IDs(a), func(id string) bool { return id == b.ID || slices.Contains(b.Aliases, id) })
}
