package runs

import (
	"slices"
	"strings"
	"time"
)

// A Gap is something that a stage could not do, and why.
type Gap struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	// Passing means that a download failed for a cause that may be gone by the next attempt.
	Passing bool `json:"passing,omitempty"`
}

// Values of Item.Change.
const (
	ChangeFirstParty = "first_party"
	ChangeNone       = "unchanged"
	ChangeAdded      = "added"
	ChangeRemoved    = "removed"
	ChangeBumped     = "bumped"
	ChangeDowngraded = "downgraded"
	ChangeUnknown    = "unknown" // it is in one graph, and the other has gaps
)

// Values of Item.Reachable. They are about imports, not calls.
const (
	Reachable    = "true"
	NotReachable = "false"
	ReachUnknown = "unknown"
)

// Values of Item.Scope.
const (
	ScopeProduction  = "production"
	ScopeDevelopment = "development" // only tests, documentation or tools need it
)

// Values of DependencyFile.Read.
const (
	ReadWhole  = "whole"
	ReadInPart = "part"
	NotRead    = "unread"
)

// A DependencyFile is a manifest or lock file, and how much of what it requires is in the work list.
type DependencyFile struct {
	Path      string `json:"path"`
	Ecosystem string `json:"ecosystem,omitempty"` // of its packages, as OSV names it
	Read      string `json:"read"`
	Cause     string `json:"cause,omitempty"`    // why it was not read whole
	Packages  int    `json:"packages,omitempty"` // the versions that it gave, the repository's own included
	Passing   bool   `json:"passing,omitempty"`  // as in a Gap
}

// DepthUnknown is the depth of a package from a list that does not tell direct dependencies from others.
const DepthUnknown = -1

// StandardLibrary is the name under which a toolchain's own packages are looked up.
const StandardLibrary = "stdlib"

// Worklist is every package of the repository's dependency graph.
type Worklist struct {
	Created  time.Time   `json:"created"`
	Resolver string      `json:"resolver,omitempty"`
	Items    []Item      `json:"items"`
	Gaps     []Gap       `json:"gaps,omitempty"`     // parts of the graph that did not resolve
	Untested []Gap       `json:"untested,omitempty"` // parts that were resolved, and that no adapter can test
	Omitted  []Exclusion `json:"omitted,omitempty"`  // entries of the commit that the run did not see
	Removed  []Item      `json:"removed,omitempty"`  // in the base's graph, and not in Items
	BaseGaps []Gap       `json:"base_gaps,omitempty"`
	// Files lists every manifest and lock file. One that was not read whole is also among Gaps.
	Files []DependencyFile `json:"files,omitempty"`
	// Claims are read only with Args.OwnDecisions.
	Claims []Claim `json:"claims,omitempty"`
}

// Dependencies returns the items that are not the repository's own code.
func (w *Worklist) Dependencies() []Item {
	return slices.DeleteFunc(slices.Clone(w.Items), func(item Item) bool { return item.Change == ChangeFirstParty })
}

// An Item is one package at one version.
type Item struct {
	Package   string `json:"package"`
	Version   string `json:"new_version"`
	PURL      string `json:"purl,omitempty"`
	Ecosystem string `json:"ecosystem,omitempty"` // as OSV names it
	Change    string `json:"change"`
	Depth     int    `json:"depth"`
	Reachable string `json:"reachable"`
	// Advisories is null when the lookup failed, and empty when it found none.
	Advisories []string `json:"vulns_new"`
	// These two are set for a dependency that has changed since the base.
	OldVersion    string   `json:"old_version,omitempty"`
	OldAdvisories []string `json:"vulns_old,omitzero"`
	// Scope is empty where the files do not tell.
	Scope string `json:"scope,omitempty"`
	// OnlyListed means that a file lists it, and that no code which might use it was read.
	OnlyListed bool `json:"only_listed,omitempty"`
	// VersionFrom says where the version comes from, if no file lists it, as for a standard library.
	VersionFrom string `json:"version_from,omitempty"`
	// Unreleased marks a copy from outside the ecosystem's registry, which may only share its name with the package there.
	Unreleased bool `json:"unreleased,omitempty"`
	// Dir is where first-party code lies in the repository. It is empty for a package that is only listed, such as a workspace's member.
	Dir string `json:"dir,omitempty"`
	// Folder is set for a package in scope, and is where its records lie within each stage.
	Folder string `json:"folder,omitempty"`
	// Via is the package URL of the dependency before it on a shortest path, for an indirect one whose path is known.
	Via string `json:"via,omitempty"`
}

// Direct reports whether the repository itself is known to require the item.
func (i Item) Direct() bool { return i.Depth == 1 }

// Type is the start of the item's package URL, which is the same for all code of one ecosystem.
func (i Item) Type() string {
	start, _, _ := strings.Cut(i.PURL, "/")
	return start
}

// Lookup is the advisory lookup for the whole graph.
type Lookup struct {
	Status     Outcome    `json:"status"`
	Error      string     `json:"error,omitempty"`
	Passing    bool       `json:"passing,omitempty"` // of Error, as in a Gap
	Source     string     `json:"source"`
	Digest     string     `json:"database_digest,omitempty"`
	Advisories []Advisory `json:"advisories"`
	Base       *Lookup    `json:"at_base,omitempty"`
	// LeftEarlier are advisories that an earlier commit left behind, and whose attempts were deferred.
	LeftEarlier []Advisory `json:"left_earlier,omitempty"`
	Gaps        []Gap      `json:"gaps,omitempty"` // ecosystems whose lookup failed, while another's did not
	// Databases are the offline ones that answered. The service's data is as of the run.
	Databases []Database `json:"databases,omitempty"`
}

// A Database is one ecosystem's offline advisories.
type Database struct {
	Ecosystem string    `json:"ecosystem"`
	Newest    time.Time `json:"newest,omitzero"` // the last change to any of its records
	Old       bool      `json:"old,omitempty"`   // at the time of the lookup, by the age that the fleet allows, or undated
}

// An Advisory is one issue in one version of a package, with its aliases merged.
type Advisory struct {
	ID            string           `json:"id"`
	Aliases       []string         `json:"aliases,omitempty"`
	Summary       string           `json:"summary"`
	Package       string           `json:"package"`
	Version       string           `json:"version"`
	Ecosystem     string           `json:"ecosystem,omitempty"`
	Fixed         []string         `json:"fixed_versions,omitempty"`
	Imports       []AdvisoryImport `json:"imports,omitempty"`
	LastAffected  []string         `json:"last_affected,omitempty"`
	References    []string         `json:"references,omitempty"` // addresses of its reports
	FixReferences []string         `json:"fix_references,omitempty"`
	Malicious     bool             `json:"malicious,omitempty"` // the release itself is reported as an attack
	// Details is the start of its description, which helps to tell its fix's test from others. Only one that names code has it.
	Details string `json:"details,omitempty"`
	// Excerpt is the start of the description, for a record that has no summary.
	Excerpt string `json:"excerpt,omitempty"`
	// Severity is the worst that any of its records gives, and CVSS their highest score.
	Severity Severity `json:"severity,omitempty"`
	CVSS     CVSS     `json:"cvss,omitzero"`
}

// About reports whether the advisory was found for a version of an item. Two ecosystems can have packages of one name.
func (a Advisory) About(item Item, version string) bool {
	return a.Package == item.Package && a.Version == version && (a.Ecosystem == "" || a.Ecosystem == item.Ecosystem)
}

// An AdvisoryImport is code that an advisory names.
type AdvisoryImport struct {
	Path    string   `json:"path"`
	Symbols []string `json:"symbols,omitempty"`
}
