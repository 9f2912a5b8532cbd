package lockfile

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/package-url/packageurl-go"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
)

// A family is the files of one package manager, or of several that share their manifest.
type family struct {
	language, ecosystem, purlType string // as records, OSV and package URLs name it
	foldsCase                     bool
}

var (
	npm       = &family{"javascript", "npm", "npm", false}
	deno      = &family{"javascript", "npm", "npm", false}
	cargo     = &family{"rust", "crates.io", "cargo", false}
	bundler   = &family{"ruby", "RubyGems", "gem", false}
	composer  = &family{"php", "Packagist", "composer", true}
	nuget     = &family{"dotnet", "NuGet", "nuget", true}
	paket     = &family{"dotnet", "NuGet", "nuget", true}
	gradle    = &family{"java", "Maven", "maven", false}
	pub       = &family{"dart", "Pub", "pub", false}
	mix       = &family{"elixir", "Hex", "hex", false}
	gleam     = &family{"gleam", "Hex", "hex", false}
	swift     = &family{"swift", "SwiftURL", "swift", true}
	cocoapods = &family{"swift", "CocoaPods", "cocoapods", false}
	conan     = &family{"cpp", "ConanCenter", "conan", false}
	haskell   = &family{"haskell", "Hackage", "hackage", false}
	renv      = &family{"r", "CRAN", "cran", false}
	julia     = &family{"julia", "Julia", "julia", false}
)

// key is the same for all spellings of a name.
func (f *family) key(name string) string {
	if f.foldsCase {
		return strings.ToLower(name)
	}
	return name
}

func (f *family) purl(name, version string) string {
	namespace := ""
	if at := strings.LastIndexAny(name, "/:"); at >= 0 {
		namespace, name = name[:at], name[at+1:]
	}
	return packageurl.NewPackageURL(f.purlType, namespace, name, version, nil, "").ToString()
}

// A format has one of the two readers.
type format struct {
	names string // patterns for the end of a path, between spaces
	*family
	lock     func(input, *lock) error
	manifest func(input, *manifest) error
}

var formats = []*format{
	{"package.json", npm, nil, readPackageJSON},
	{"package-lock.json npm-shrinkwrap.json", npm, readNPM, nil},
	{"pnpm-lock.yaml", npm, readPNPM, nil},
	{"yarn.lock", npm, readYarn, nil},
	{"bun.lock", npm, readBun, nil},
	{"bun.lockb", npm, unreadable("Bun's binary lock file; `bun install --save-text-lockfile` writes one that it can"), nil},
	{"deno.json deno.jsonc", deno, nil, readDenoJSON},
	{"deno.lock", deno, readDenoLock, nil},

	{"Cargo.toml", cargo, nil, readCargoToml},
	{"Cargo.lock", cargo, readCargoLock, nil},

	{"Gemfile gems.rb *.gemfile", bundler, nil, gemfile.read},
	{"*.gemspec", bundler, nil, gemspec.read},
	{"Gemfile.lock Gemfile*.lock gems.locked *.gemfile.lock", bundler, readGemfileLock, nil},

	{"composer.json", composer, nil, readComposerJSON},
	{"composer.lock", composer, readComposerLock, nil},

	{"*.csproj *.fsproj *.vbproj", nuget, nil, readMSBuildProject},
	{inheritedMSBuildFiles, nuget, nil, readMSBuildProperties},
	{"packages.lock.json packages.*.lock.json", nuget, readNuGetLock, nil},
	{"packages.config", nuget, extracted(`<package\s`), nil},
	{"project.assets.json *.deps.json", nuget, readNuGetLibraries, nil},
	{"paket.dependencies", paket, nil, paketDependencies.read},
	{"paket.lock", paket, extracted(`(?m)^ {4}(\S+ \([^)]+\))`), nil},

	{"*.gradle *.gradle.kts", gradle, nil, gradleScript.read},
	{"libs.versions.toml gradle/*.versions.toml", gradle, nil, readCatalog},
	{"gradle.lockfile", gradle, extracted(gradleEntry), nil},
	{"buildscript-gradle.lockfile", gradle, readBuildscriptLock, nil},
	{"gradle/verification-metadata.xml", gradle, readVerificationMetadata, nil},

	{"pubspec.yaml", pub, nil, readPubspec},
	{"pubspec.lock", pub, readPubspecLock, nil},
	{"mix.exs", mix, nil, mixProject.read},
	{"mix.lock", mix, readMixLock, nil},
	{"gleam.toml", gleam, nil, readCatalog},
	{"Package.swift Package@swift-*.swift", swift, nil, swiftPackage.read},
	{"Package.resolved", swift, readPackageResolved, nil},
	{"Podfile", cocoapods, nil, podfile.read},
	{"Podfile.lock", cocoapods, extracted(""), nil},
	{"conanfile.txt conanfile.py", conan, nil, conanfile.read},
	{"conan.lock", conan, extracted(""), nil},
	{"*.cabal stack.yaml", haskell, nil, cabalPackage.read},
	{"cabal.project.freeze", haskell, extracted(`any\.\S+\s*==`), nil},
	{"stack.yaml.lock", haskell, extractedInPart("it lists only the packages beyond its Stackage snapshot"), nil},
	{"DESCRIPTION", renv, nil, rPackage.read},
	{"renv.lock", renv, extracted(`"Package"\s*:`), nil},
	{"Project.toml JuliaProject.toml", julia, nil, readJuliaProject},
	{"Manifest.toml JuliaManifest.toml Manifest-v*.toml", julia, readJuliaManifest, nil},

	unknown("*.sbt build.mill", "scala", "sbt or Mill builds"),
	unknown("project.clj deps.edn", "clojure", "Clojure's dependency files"),
	unknown("ivy.xml", "java", "Ivy files"),
	unknown("MODULE.bazel WORKSPACE WORKSPACE.bazel maven_install.json", "bazel", "Bazel's dependency files"),
	unknown("rebar.config rebar.lock", "erlang", "rebar3's files"),
	unknown("cpanfile cpanfile.snapshot Makefile.PL Build.PL", "perl", "Perl's dependency files"),
	unknown("vcpkg.json", "cpp", "vcpkg's files"),
	unknown("Cartfile Cartfile.resolved", "swift", "Carthage's files"),
	unknown("bower.json", "javascript", "Bower's files"),
	unknown("Gopkg.toml Gopkg.lock glide.yaml glide.lock Godeps/Godeps.json", "go", "the files of Go's package managers from before modules"),
	unknown("*.opam *.opam.locked", "ocaml", "opam's files"),
	unknown("*.nimble", "nim", "Nimble's files"),
	unknown("*.rockspec", "lua", "LuaRocks' files"),
	unknown("elm.json", "elm", "Elm's files"),
	unknown("shard.yml shard.lock", "crystal", "Shards' files"),
	unknown("build.zig.zon", "zig", "Zig's files"),
	unknown("dub.json dub.sdl", "d", "DUB's files"),
}

// unknown is a well-known file that nothing here reads. It has to show, or its repository would look clean.
func unknown(names, language, what string) *format {
	return &format{names: names, family: &family{language: language}, lock: unreadable(what)}
}

func unreadable(what string) func(input, *lock) error {
	return func(input, *lock) error { return adapter.Limitation("fleetproof cannot read " + what) }
}

var patterns = func() (all []*regexp.Regexp) {
	for _, f := range formats {
		all = append(all, regexp.MustCompile(`^(`+strings.NewReplacer(`\*`, `[^/]*`, " ", "|").Replace(regexp.QuoteMeta(f.names))+`)$`))
	}
	return all
}()

// Package maven reads these, and knows which of them are only fixtures.
const mavensFile = "pom.xml"

// Ecosystem is OSV's name for the packages in a file, or empty.
func Ecosystem(file string) string {
	if path.Base(file) == mavensFile {
		return gradle.ecosystem
	}
	return cmp.Or(formatOf(file), &format{family: &family{}}).ecosystem
}

// formatOf is nil for a file that is not about dependencies.
func formatOf(file string) *format {
	name := path.Base(file)
	withFolder := path.Base(path.Dir(file)) + "/" + name
	for i, pattern := range patterns {
		if pattern.MatchString(name) || pattern.MatchString(withFolder) {
			return formats[i]
		}
	}
	if language := advisory.ExtractorLanguage(file); language != "" && name != mavensFile {
		return &format{family: &family{language: language, purlType: "generic"}, lock: extractedInPart("fleetproof cannot tell whether a file of this kind lists every dependency")}
	}
	return nil
}
