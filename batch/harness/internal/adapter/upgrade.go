package adapter

import (
	"context"
	"regexp"

	"github.com/fleetproof/fleetproof/runs"
)

// An Upgrade asks a project to resolve as it would after the team had moved some dependencies to other versions.
// Resolve may change the workspace's source for that, and reports in Inventory.Upgraded.
type Upgrade struct {
	Ecosystem string // as OSV names it
	Moves     []runs.Move
}

// In returns the moves that an ecosystem's adapter must make.
func (u Upgrade) In(ecosystem string) []runs.Move {
	if u.Ecosystem != ecosystem {
		return nil
	}
	return u.Moves
}

// Upgraded is what became of an Upgrade.
type Upgraded struct {
	Command string   // with which the team does the same
	Edit    []string // the files in which the team must write the new versions itself
	// Refused is the resolver's error. Unable is instead what this machine lacks to try the upgrade.
	Refused, Unable error
}

// An UpgradeFinder is a project that can tell which release of one dependency brings a newer release of another.
type UpgradeFinder interface {
	// LowestBringing returns the lowest later version of direct that requires at least wanted.To, or nothing.
	LowestBringing(ctx context.Context, direct runs.Item, wanted runs.Move) (string, error)
}

// LowestBringing is empty for a project that is no UpgradeFinder.
func LowestBringing(ctx context.Context, project Project, direct runs.Item, wanted runs.Move) (string, error) {
	if finder, finds := project.(UpgradeFinder); finds {
		return finder.LowestBringing(ctx, direct, wanted)
	}
	return "", nil
}

var plainInShell = regexp.MustCompile(`^\w[\w./+~=-]*$`)

// PlainInShell reports whether a name or a version can stand in a command as it is, and not be taken for a flag.
func PlainInShell(word string) bool { return plainInShell.MatchString(word) }
