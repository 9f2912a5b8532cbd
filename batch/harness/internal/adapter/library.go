package adapter

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs"
)

// A Library is the published releases of one dependency.
// Its methods, and a Release's, return a *BuildError for what cannot be had or built.
type Library interface {
	Toolchain() string
	Versions(ctx context.Context) ([]string, error)
	// Release downloads a version.
	Release(ctx context.Context, version string) (Release, error)
	Role(file string) Role
	// Shared reports whether the tests in one file can use what another, of another package, declares.
	Shared(file, testFile string) bool
	// Means reports whether a behaviour's symbol is what a call site or an advisory calls name in a package.
	Means(symbol, importPath, name string) bool
}

// A Role is what a file of a release is for.
type Role int

// The roles.
const (
	OtherFile Role = iota
	Code
	TestCode
	TestData
)

// A Release is the files of one version, with its tests if it ships them.
type Release interface {
	Files() fs.FS
	// Outline passes over a file that does not parse, or is for another platform.
	Outline(ctx context.Context, files []string) ([]Declaration, error)
	// Build returns a copy with edits, where nil removes a file. It also gets what the tests of another release require.
	Build(ctx context.Context, edits map[string][]byte, testsOf Release) (Build, error)
}

// A Build is a release that can be run, sealed.
type Build interface {
	// Run gives each test a process of its own.
	Run(ctx context.Context, tests []LibraryTest) ([]LibraryResult, error)
	// Component describes at least the packages with these import paths.
	Component(ctx context.Context, importPaths []string) (Component, error)
}

// Kinds of Declaration.
const (
	KindFunction  = "function"
	KindData      = "data" // a constant, variable or type
	KindImport    = "import"
	KindTest      = "test"
	KindBenchmark = "benchmark"
)

// A Declaration is a part of a file that can be replaced by itself.
type Declaration struct {
	File, Package, Name, Kind string
	Start, End                int    // in bytes, with its comments
	Keyword                   string // what it needs before it to stand alone
	Digest                    string // the same whatever its comments and layout
	Imports                   string // the import path, for an import
	Unused                    string // what must stand in an import's place once nothing uses it, if the language minds
	Private                   bool   // its own name is hidden from other packages, whatever its type's is
	// A public declaration breaks callers when it loses a promise or gains a demand.
	Public            bool
	Promises, Demands []string
}

// ImportPlace is an empty import, which each file has where another could be inserted.
func ImportPlace(file, pkg string, at int) Declaration {
	return Declaration{File: file, Package: pkg, Kind: KindImport, Start: at, End: at}
}

// A LibraryTest is one of a library's own tests, and how long it may take.
type LibraryTest struct {
	Declaration
	Time time.Duration
}

// A LibraryResult is Fail only for a test that had started, and had all that it refers to.
type LibraryResult struct {
	Outcome  runs.Outcome
	Failure  string
	Duration time.Duration
}

// Ways in which a library's test fails.
const (
	ByAssertion = "an assertion"
	ByCrash     = "a crash"
	ByTime      = "the time limit"
	ByMemory    = "the memory limit"
)

// ForLibrary returns a workspace in which nothing is the repository's, so that what is found there holds for every repository.
func (w Workspace) ForLibrary(dependency runs.Item) (Workspace, error) {
	library := Workspace{Name: dependency.Package, Dir: ".", Cache: w.Cache, Toolchains: w.Toolchains, Sandbox: w.Sandbox, Progress: w.Progress}
	library.CacheKey = fmt.Sprintf("library-%.8x", sha256.Sum256([]byte(dependency.Package)))
	var err error
	if library.Scratch, err = folder.New(w.Scratch); err == nil {
		library.Source, err = folder.New(library.Scratch)
	}
	return library, err
}
