package harness_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/gittest"
	"github.com/fleetproof/fleetproof/runs"
)

// releasesIn reads an archive whose top folders are versions, each laid over the one before.
func releasesIn(t *testing.T, file, library string) map[string]fstest.MapFS {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	must(t, err)
	releases, latest := map[string]fstest.MapFS{}, fstest.MapFS{}
	for _, f := range archive.Files {
		version, name, _ := strings.Cut(f.Name, "/")
		if releases[version] == nil {
			latest = maps.Clone(latest)
			releases[version] = latest
		}
		latest[name] = &fstest.MapFile{Data: bytes.ReplaceAll(f.Data, []byte("LIBRARY"), []byte(library)), Mode: 0o644}
	}
	return releases
}

// serveModule confines the go command to a proxy in a folder. The module's path follows its content, since the cache outlives the test.
func serveModule(t *testing.T, file string) (modulePath string) {
	t.Helper()
	content, err := os.ReadFile(file)
	must(t, err)
	proxy := t.TempDir()
	modulePath = "example.com/" + runs.Digest(content)[7:15] + "/lib"
	dir, list := filepath.Join(proxy, modulePath, "@v"), ""
	must(t, os.MkdirAll(dir, 0o755))
	for version, files := range releasesIn(t, file, modulePath) {
		var zipped bytes.Buffer
		source := filepath.Join(t.TempDir(), "source")
		list += version + "\n"
		must(t, os.CopyFS(source, files), modzip.CreateFromDir(&zipped, module.Version{Path: modulePath, Version: version}, source),
			folder.Edit(dir, map[string][]byte{
				version + ".zip": zipped.Bytes(), version + ".mod": files["go.mod"].Data, version + ".info": fmt.Appendf(nil, `{"Version": %q}`, version), "list": []byte(list),
			}))
	}
	t.Setenv("GOPROXY", "file://"+strings.ReplaceAll(proxy, ",", "%2C")) // a comma from the test's name would start another proxy
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw -buildvcs=false")
	t.Setenv("GOMODCACHE", t.TempDir())
	return modulePath
}

// require commits a version of a module, as a team would.
func require(t *testing.T, dir, modulePath, version string) {
	t.Helper()
	if out, err := goIn(t, dir, "get", modulePath+"@"+version); err != nil {
		t.Fatal(out)
	}
	gittest.Commit(t, dir)
}

// serveProject puts each release of a one-module project into an index, as a wheel and a source distribution.
func serveProject(t *testing.T, index, file, name string) {
	t.Helper()
	for version, files := range releasesIn(t, file, name) {
		if version[0] > '9' {
			continue
		}
		addWheel(t, index, name, version, "", string(files[name+".py"].Data))
		within := fstest.MapFS{}
		for file, content := range files {
			within[name+"-"+version+"/"+file] = content
		}
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		must(t, archive.AddFS(within), archive.Close(), zipped.Close(), os.WriteFile(fmt.Sprintf("%s/%s-%s.tar.gz", index, name, version), packed.Bytes(), 0o644))
	}
}

// record is an OSV record. fixed and symbols may be empty.
func record(id, alias, ecosystem, name, fixed string, symbols ...string) string {
	kind, events, specific := "ECOSYSTEM", `{"introduced": "0"}`, ""
	if ecosystem == "Go" {
		kind = "SEMVER"
	}
	if fixed != "" {
		events += fmt.Sprintf(`, {"fixed": %q}`, fixed)
	}
	if symbols != nil {
		specific = fmt.Sprintf(`"imports": [{"path": %q, "symbols": ["%s"]}]`, name, strings.Join(symbols, `", "`))
	}
	return fmt.Sprintf(`{"id": %q, "modified": "2026-01-01T00:00:00Z", "aliases": [%q], "affected": [{"package": {"name": %q, "ecosystem": %q},
		"ranges": [{"type": %q, "events": [%s]}], "ecosystem_specific": {%s}}]}`, id, cmp.Or(alias, "ALIAS-"+id), name, ecosystem, kind, events, specific)
}

// harnessWith knows only some records, and no earlier proof. It also returns the folder that holds them as files, and serves for fixes.
func harnessWith(t *testing.T, ecosystem string, records ...string) (*harness.Harness, string) {
	t.Helper()
	return harnessWithModel(t, harness.Model{}, ecosystem, records...)
}

func harnessWithModel(t *testing.T, model harness.Model, ecosystem string, records ...string) (*harness.Harness, string) {
	t.Helper()
	dir, files := t.TempDir(), fstest.MapFS{}
	for _, text := range records {
		id := strings.Split(text, `"`)[3]
		files[id+".json"] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	must(t, archive.AddFS(files), archive.Close(), os.CopyFS(dir+"/records", files),
		folder.Edit(dir, map[string][]byte{"osv/osv-scalibr/" + ecosystem + "/all.zip": zipped.Bytes()}))
	config := configIn(dir)
	config.Fixes, config.Model = dir+"/records", model
	return open(t, config), config.Fixes
}

func packageOf(t *testing.T, run *runs.Run, name string) *runs.Package {
	t.Helper()
	i := slices.IndexFunc(run.Packages, func(p *runs.Package) bool { return p.Package == name })
	if i < 0 || run.Status() != runs.Finished {
		t.Fatalf("%s is not in scope of a run that is %s: %s", name, run.Status(), run.Record.Error)
	}
	return run.Packages[i]
}
