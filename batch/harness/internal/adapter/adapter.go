// Package adapter is the boundary between the stages, which know no language,
// and the code for one ecosystem.
package adapter

import (
	"context"
	"errors"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// An Adapter is one ecosystem. It may also be a Registrar and a CacheKeeper.
type Adapter interface {
	// Ecosystem is the name in records; Database is the name that OSV uses.
	Ecosystem() string
	Database() string
	// Check names the versions of all toolchains that are installed or listed, or says what to install.
	// A change in its answer ends a repository's quiet nights.
	Check(ctx context.Context, listed []string) (string, error)
	// Open returns nil if the source has nothing in this ecosystem.
	Open(ctx context.Context, workspace Workspace) (Project, error)
}

// A Registrar is an adapter that has entries of its own in the failure register.
type Registrar interface {
	Register() []RegisterEntry
}

// A CacheKeeper is an adapter that keeps files in Workspace.Cache.
type CacheKeeper interface {
	// Cached lists those that can be made again, and so may be trimmed.
	Cached(top string) []cache.Entry
}

// A RegisterEntry is one way in which a harness can mislead. Its check feeds a
// bad case to the real detector, and reports whether that caught it.
type RegisterEntry struct {
	ID, Title string
	Caught    func() bool
}

// A Workspace is where an adapter works on one commit.
type Workspace struct {
	Name     string // of the repository
	Source   string // a private copy of the commit
	Dir      string // the folder of Source that the run is about; "." for all
	Scratch  string // removed when the run ends
	Cache    string // shared by all runs
	CacheKey string // names the part of Cache that only this repository may write
	Tags     []string
	// Toolchains are the fleet file's: programs of any language, or folders that have them in bin.
	Toolchains []string
	Resolved   []runs.Item // in a replay, the dependencies to resolve to
	Upgrade    Upgrade     // in a rehearsal
	// Recall is how old an earlier answer of a resolver may be, and still be taken for the same question.
	Recall  time.Duration
	Sandbox sandbox.Sandbox
	// Environment is for the repository's own suites. Intake prepares it, after the project has been resolved.
	Environment *environment.Environment
	Progress    func(string)
}

// A Project is a repository's code in one ecosystem. It may also be a UsageReader, a Librarian, an UpgradeFinder, a CodeReader and a ShellProvider.
type Project interface {
	Tools() map[string]string
	// Resolve downloads dependencies. It is the one step with a network, and runs none of their code.
	Resolve(ctx context.Context) (Inventory, error)
	// Component returns a first-party package of the inventory.
	Component(ctx context.Context, item runs.Item) (Component, error)
}

// A UsageReader is a project that can tell which dependencies its code uses.
type UsageReader interface {
	// Usage says what the production code takes from one version of a dependency.
	Usage(ctx context.Context, dependency runs.Item) (Usage, error)
}

// A Librarian is a project that can run the releases of its dependencies.
type Librarian interface {
	// Library is nil for a dependency whose releases no adapter can run.
	Library(dependency runs.Item) (Library, error)
}

// A ShellProvider is a project whose toolchain setup commands can use, once it has been resolved.
type ShellProvider interface {
	Shell(ctx context.Context) (environment.Shell, error)
}

// UsageOf is unread for a project that is no UsageReader.
func UsageOf(ctx context.Context, project Project, dependency runs.Item) (Usage, error) {
	if reader, reads := project.(UsageReader); reads {
		return reader.Usage(ctx, dependency)
	}
	return Usage{Unread: true}, nil
}

// LibraryOf is nil for a project that is no Librarian.
func LibraryOf(project Project, dependency runs.Item) (Library, error) {
	if librarian, has := project.(Librarian); has {
		return librarian.Library(dependency)
	}
	return nil, nil
}

// Usage is what production code takes from a dependency.
type Usage struct {
	Imported map[string]bool // directly or through other packages
	Unread   bool            // no adapter reads this language
	Complete bool            // false if Imported may be missing some
	Scope    string          // the builds that Imported describes
	// CallSites are direct uses, by import path.
	CallSites map[string][]runs.CallSite
	// Trace, if set, looks for calls from an entry point to one of a package's symbols, or to any of its functions if
	// none is given. For an empty importPath it only says why Imported may be missing some.
	Trace func(importPath string, symbols []string) Reach
	// TraceInputs, if set, gives all that the answers of Trace depend on, so that later runs may reuse them.
	TraceInputs func() Inputs
}

// A BuildError holds a compiler's words.
type BuildError struct {
	Output string
	Whole  []byte // all of them, where Output is only the start
	Cause  error  // of a download that failed
}

func (e *BuildError) Unwrap() error { return e.Cause }

// FailedDownload makes a download's error the code's fault, which keeps its type. A full disk is never that.
func FailedDownload(err error) error {
	if fault.IsNoRoom(err) {
		return err
	}
	return &BuildError{Output: err.Error(), Cause: err}
}

func (e *BuildError) Error() string { return e.Output }

// Fault splits an adapter's error: what the code is to blame for is a gap's
// reason, and costs no other unit its result; anything else ends the run.
func Fault(err error) (reason string, fatal error) {
	if build, ok := errors.AsType[*BuildError](err); ok {
		return build.Output, nil
	}
	return "", err
}
