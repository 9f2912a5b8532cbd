package lockfile

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/runs"
)

// extracted reads a flat list with scalibr. That passes over what it does not understand,
// so its count is checked against the matches of a pattern for one entry, if there is one.
func extracted(onePackage string) func(input, *lock) error {
	return func(in input, l *lock) error {
		items, err := extract(in)
		if err != nil {
			return err
		}
		for _, item := range items {
			l.list(&entry{name: item.Package, version: item.Version, ecosystem: item.Ecosystem})
		}
		if onePackage == "" {
			return nil
		}
		if entries := len(regexp.MustCompile(onePackage).FindAllString(in.text, -1)); entries > len(items) {
			l.faults = append(l.faults, fmt.Sprintf("only %d of its %d entries could be read as releases in %s", len(items), entries, l.ecosystem))
		}
		return nil
	}
}

func extractedInPart(cause string) func(input, *lock) error {
	return func(in input, l *lock) error {
		l.faults = append(l.faults, cause)
		return extracted("")(in, l)
	}
}

func extract(in input) ([]runs.Item, error) {
	if strings.TrimSpace(in.text) == "" {
		return nil, adapter.Limitation("it is empty")
	}
	items, err := advisory.Extract(in.ctx, in.root, in.file, in.text)
	slices.SortFunc(items, func(a, b runs.Item) int {
		return cmp.Or(strings.Compare(a.Package, b.Package), strings.Compare(a.Version, b.Version))
	})
	return items, err
}

const gradleEntry = `(?m)^[^#\s=]+:[^\s=]+`

// readBuildscriptLock reads the versions of Gradle's plugins, which say nothing about those of the project.
func readBuildscriptLock(in input, l *lock) error {
	l.aside = true
	return extracted(gradleEntry)(in, l)
}

// readVerificationMetadata reads Gradle's checksums, which are for the whole build.
func readVerificationMetadata(in input, l *lock) error {
	if !strings.Contains(in.text, "<component ") {
		return adapter.Limitation("it lists no components")
	}
	l.covers = path.Dir(in.dir())
	return extracted(`<component\s`)(in, l)
}

// readCatalog takes the exact versions that a file names.
func readCatalog(in input, m *manifest) error {
	items, err := extract(in)
	for _, item := range items {
		d := declared{name: item.Package}
		if plainVersion.MatchString(item.Version) {
			d.pin = declaredPin{item.Package, item.Version}
		}
		m.declared = append(m.declared, d)
	}
	m.table, m.more = true, true
	return err
}

var plainVersion = regexp.MustCompile(`^\d[\w.-]*$`)
