package python

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/depfile"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

// readSource returns the test files of the release's source distribution, if it has one, and what that says its tests
// require.
func (r *release) readSource(ctx context.Context) (tests map[string][]byte, declared []string, err error) {
	dir, err := r.workshop.NewScratch()
	if err != nil {
		return nil, nil, err
	}
	archive, _, err := r.workshop.Source(ctx, dir, r.pin, nil)
	if reason, _ := adapter.Fault(err); strings.Contains(reason, "No matching distribution") {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	tests, manifests, err := r.unpack(archive)
	if err != nil {
		return nil, nil, &adapter.BuildError{Output: "its source distribution cannot be read: " + err.Error()}
	}
	if folder.Edit(dir, manifests) != nil {
		return tests, nil, nil //nolint:nilerr // its tests may need nothing
	}
	reader := depfile.NewReader(os.DirFS(dir))
	for _, f := range reader.Installed(".") {
		for _, need := range reader.Placed(f) {
			if need.ForTests() && need.IsRelease() && need.Applies(pep.Linux(r.workshop.Interpreter.Version)) {
				declared = append(declared, need.String())
			}
		}
	}
	return tests, declared, nil
}

func (r *release) unpack(archive string) (tests, manifests map[string][]byte, err error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, nil, err
	}
	tests, manifests = map[string][]byte{}, map[string][]byte{}
	for entries := tar.NewReader(io.LimitReader(unzipped, mostUnpacked)); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return tests, manifests, nil
		} else if err != nil {
			return nil, nil, err
		}
		_, name, _ := strings.Cut(entry.Name, "/")
		if entry.Typeflag != tar.TypeReg || !filepath.IsLocal(name) {
			continue
		}
		content, err := io.ReadAll(entries)
		if err != nil {
			return nil, nil, err
		}
		if role := r.Role(name); role == adapter.TestCode || role == adapter.TestData {
			tests[strings.TrimPrefix(name, "src/")] = content
		}
		if kind := depfile.KindOf(name); kind == depfile.Manifest || kind == depfile.Requirements {
			manifests[name] = content
		}
	}
}

var (
	importLine      = regexp.MustCompile(`(?m)^\s*(?:from|import)\s+(\w+)`)
	requirementName = regexp.MustCompile(`^[\w.-]+`)
	pinnedTo        = regexp.MustCompile(`^==[\w.]+$`)
	extraLine       = regexp.MustCompile(`(?m)^Requires-Dist: (.*)`)
	// Tests use these without importing them.
	fixturePlugins = []string{"pytest-mock", "pytest-asyncio", "pytest-regressions", "pytest-subtests"}
)

// neededOf picks, from the packages that a release declares anywhere, those that its tests import.
// Each keeps the version that it is pinned to, if any. No name is ever guessed from an import alone.
func (r *release) neededOf(declared []string) []string {
	metadata, _ := fs.Glob(r.Files(), "*.dist-info/METADATA") // the pattern is valid
	matches := func(pattern *regexp.Regexp, files []string) (found []string) {
		for _, file := range files {
			content, _ := fs.ReadFile(r.Files(), file) // we made the folder
			for _, match := range pattern.FindAllSubmatch(content, -1) {
				found = append(found, string(match[1]))
			}
		}
		return found
	}
	wanted := slices.Clone(fixturePlugins)
	for _, module := range matches(importLine, r.filesWith(r.dir, adapter.TestCode)) {
		name := adapter.Canonical(module)
		wanted = append(wanted, name, "py"+name, "python-"+name)
	}
	needed := map[string]string{}
	for _, requirement := range append(declared, matches(extraLine, metadata)...) {
		if name := adapter.Canonical(requirementName.FindString(requirement)); name != r.name &&
			slices.Contains(wanted, name) {
			needed[name] = max(needed[name], name+pinnedTo.FindString(requirementName.ReplaceAllString(requirement, "")))
		}
	}
	return slices.Sorted(maps.Values(needed))
}
