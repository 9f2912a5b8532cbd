package lockfile

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

type pnpmDocument struct {
	Version      string           `yaml:"lockfileVersion"`
	pnpmImporter `yaml:",inline"` // without a workspace, before version 9
	Importers    map[string]pnpmImporter
	Packages     map[string]pnpmPackage
	Snapshots    map[string]pnpmPackage
}

type pnpmImporter struct {
	Dependencies map[string]pnpmReference
	Optional     map[string]pnpmReference `yaml:"optionalDependencies"`
	Development  map[string]pnpmReference `yaml:"devDependencies"`
	Config       map[string]pnpmReference `yaml:"configDependencies"`
	Manager      map[string]pnpmReference `yaml:"packageManagerDependencies"`
}

// A pnpmReference is a version with its peers, or another package's key, or a link.
type pnpmReference string

func (r *pnpmReference) UnmarshalYAML(node *yaml.Node) error {
	since6 := struct{ Version string }{node.Value}
	var err error
	if node.Kind != yaml.ScalarNode {
		err = node.Decode(&since6)
	}
	*r = pnpmReference(since6.Version)
	return err
}

type pnpmPackage struct {
	Name, Version string
	Resolution    struct{ Type, Tarball string }
	Dependencies  map[string]pnpmReference
	Optional      map[string]pnpmReference `yaml:"optionalDependencies"`
}

// readPNPM reads every document: pnpm keeps its own packages in one before the project's.
func readPNPM(in input, l *lock) error {
	l.linked = true
	decoder := yaml.NewDecoder(strings.NewReader(in.text))
	for read := 0; ; {
		var document *pnpmDocument
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) && read > 0 {
			return nil
		} else if err != nil {
			return err
		} else if document == nil {
			continue
		}
		version, err := strconv.ParseFloat(strings.TrimSuffix(document.Version, "-inlineSpecifiers"), 64)
		if err != nil {
			return adapter.Limitation("it has no lockfileVersion")
		} else if version >= 10 {
			l.faults = append(l.faults, newerFormat(document.Version))
		}
		document.addTo(l, version)
		read++
	}
}

// Before version 6 a key is [registry]/name/version_peers.
var oldPNPMKey = regexp.MustCompile(`^[^/]*/((?:@[^/]+/)?[^/]+)/([^/_(]+)`)

func (p pnpmPackage) entry(key string, format float64) *entry {
	plain, _, _ := strings.Cut(strings.TrimPrefix(key, "/"), "(")
	name, version := cutVersion(plain)
	if parts := oldPNPMKey.FindStringSubmatch(key); format < 6 && parts != nil {
		name, version = parts[1], parts[2]
	}
	e := &entry{name: cmp.Or(p.Name, name), version: cmp.Or(p.Version, version), own: p.Resolution.Type == "directory"}
	switch {
	case p.Resolution.Type == "git":
		e.from = fromGit
	case p.Resolution.Tarball != "" && !exactSemver.MatchString(version):
		e.from = cmp.Or(sourceOf(p.Resolution.Tarball), fromArchive)
	case p.Resolution.Type == "variations", p.Resolution.Type == "binary":
		e.name = "" // a runtime such as Node, which is no package
	}
	return e
}

func (d *pnpmDocument) addTo(l *lock, format float64) {
	// Version 9 has a snapshot of a package for each set of its peers.
	nodes, entries := maps.Clone(d.Packages), map[string]*entry{}
	for key, snapshot := range d.Snapshots {
		plain, _, _ := strings.Cut(key, "(")
		p := d.Packages[plain]
		p.Dependencies, p.Optional = snapshot.Dependencies, snapshot.Optional
		if _, has := d.Snapshots[plain]; !has {
			delete(nodes, plain)
		}
		if nodes != nil {
			nodes[key] = p
		}
	}
	keys := slices.Sorted(maps.Keys(nodes))
	for _, key := range keys {
		entries[key] = l.list(nodes[key].entry(key, format))
	}
	importers := d.Importers
	if importers == nil {
		importers = map[string]pnpmImporter{".": d.pnpmImporter}
	}
	require := func(e *entry, dir string, references map[string]pnpmReference, scope string, needed bool) {
		for _, name := range slices.Sorted(maps.Keys(references)) {
			reference := string(references[name])
			to := cmp.Or(entries[name+"@"+reference], entries["/"+name+"@"+reference], entries["/"+name+"/"+reference], entries[reference])
			if folder, is := strings.CutPrefix(reference, "link:"); is {
				to = l.project(path.Join(dir, folder))
			}
			l.require(e, edge{name, to, scope}, needed)
		}
	}
	for _, key := range keys {
		require(entries[key], ".", nodes[key].Dependencies, "", true)
		require(entries[key], ".", nodes[key].Optional, "", false)
	}
	for _, dir := range slices.Sorted(maps.Keys(importers)) {
		importer, project := importers[dir], l.project(dir)
		require(project, dir, importer.Dependencies, scopeIf(false), true)
		require(project, dir, importer.Optional, scopeIf(false), false)
		for _, tools := range []map[string]pnpmReference{importer.Development, importer.Config, importer.Manager} {
			require(project, dir, tools, scopeIf(true), true)
		}
	}
}
