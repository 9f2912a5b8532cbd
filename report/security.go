package report

import "github.com/fleetproof/fleetproof/report/internal/fleet"

// Security is what the model knows of advisories beside the runs. None of it changes a run.
type Security = fleet.Security

// Exploits are CISA's list of flaws that are known to be exploited, and FIRST's EPSS.
type Exploits = fleet.Exploits

// A Decision takes an advisory or a finding out of attention and the gates, for a time.
type Decision = fleet.Decision

// A Standpoint is how one repository stands to one advisory.
type Standpoint = fleet.Standpoint

// A Notice is one thing that a team should know now.
type Notice = fleet.Notice

// A Use is one version of a package in one repository.
type Use = fleet.Use

// SortUses orders them by package, then from the oldest version, and then by repository.
func SortUses(uses []Use) { fleet.SortUses(uses) }

// PackageKey is the same for all spellings of a package's name that any ecosystem takes for one.
func PackageKey(name string) string { return fleet.PackageKey(name) }

// A Query asks who uses a package.
type Query = fleet.Query

// ParseQuery reads PACKAGE or PACKAGE@RANGE.
func ParseQuery(text string) (Query, error) { return fleet.ParseQuery(text) }
