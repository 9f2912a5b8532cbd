package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

// Each is a constant in the code, on a line that no page shows, so that the generator finds it.
const ownInput, libraryInput = "zqxown", "zqxlib"

const crashingLibrary = `package lib

const reserved = %q

func Width(key string) int {
	widths := []int{1}
	if key == reserved {
		return widths[%s]
	}
	return len(key)
}
`

const crashingApp = `package app

import (
	"regexp"

	"example.com/marked/lib"
)

var compile = regexp.MustCompile

const guest = %q

func Margin(n int) int { return lib.Width("a") + n }

func Greet(name string) string {
	if name == guest {
		%s
	}
	return "hello"
}
`

func (e estate) writeZip(name string, files map[string]string) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for file, content := range files {
		w, err := archive.Create(file)
		must(e.T, err)
		fmt.Fprint(w, content)
	}
	must(e.T, archive.Close())
	e.write(name, zipped.String())
}

// holders names the files under a folder that have one of the inputs.
func (e estate) holders(root string, inputs ...string) (names string) {
	for name, content := range e.contents(root) {
		for _, input := range inputs {
			if strings.Contains(content, input) {
				names += name + "\n"
			}
		}
	}
	return names
}

func TestNoInputThatCrashedInARealRunReachesASafeSite(t *testing.T) {
	slow(t)
	e := newEstate(t, "keep: all")
	const module = "example.com/marked/lib"
	for version, index := range map[string]string{"v1.0.0": "len(key)", "v1.1.0": "0"} {
		at, within := "proxy/"+module+"/@v/"+version, module+"@"+version
		e.write(at+".mod", "module "+module+"\n")
		e.write(at+".info", fmt.Sprintf(`{"Version": %q}`, version))
		e.writeZip(at+".zip", map[string]string{within + "/go.mod": "module " + module + "\n", within + "/lib.go": fmt.Sprintf(crashingLibrary, libraryInput, index)})
	}
	e.write("proxy/"+module+"/@v/list", "v1.0.0\nv1.1.0\n")
	e.writeZip("osv/osv-scalibr/Go/all.zip", map[string]string{"GO-9.json": fmt.Sprintf(`{"id": "GO-9", "modified": "2026-01-01T00:00:00Z", "affected": [{
		"package": {"name": %q, "ecosystem": "Go"}, "ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "1.1.0"}]}],
		"ecosystem_specific": {"imports": [{"path": %[1]q, "symbols": ["Width"]}]}}]}`, module)})
	e.env = []string{"GOPROXY=file://" + e.path("proxy"), "GOSUMDB=off", "GOMODCACHE=" + e.path("modules")}
	commit := func(version, forGuest string) {
		e.commit("app", "go.mod", "module example.com/app\n\ngo 1.22\n", "app.go", fmt.Sprintf(crashingApp, ownInput, forGuest))
		e.sh("repositories/app", "env HOME="+e.path("home")+" GOFLAGS=-modcacherw "+strings.Join(e.env, " ")+" go get "+module+"@"+version)
		e.commit("app")
	}
	night := func(about string, holds ...string) string {
		t.Helper()
		dir := folderOf(e.batch()["app"])
		for _, file := range holds {
			e.matches(e.holders(dir, ownInput, libraryInput), file)
		}
		if leaks := e.holders("out/site", ownInput, libraryInput); leaks != "" {
			t.Errorf("after %s, an input is in\n%s", about, leaks)
		}
		return dir
	}
	patches := func() int {
		found, _ := filepath.Glob(e.path("out/site/runs/app/*/files/packet/example.com/app/tests.patch.txt"))
		return len(found)
	}
	commit("v1.0.0", `compile(name + "(")`)
	night("a crash and a proof", "proofs.json", "manifest.json", "triage.json", "packet.md", "README.md")
	if patches() != 1 {
		t.Error("a patch with no harmful input is withheld")
	}
	night("a quiet night")
	commit("v1.1.0", `return "welcome, " + name`)
	night("a repair and an upgrade", "tests.patch", "cases.json", "_test.go", "old/output.log")
	e.commit("app", "README", "")
	last := night("another commit", "starting-cases.json", "tests.patch")

	must(t, os.Remove(e.path(filepath.Join(last, runs.WorklistFile))))
	e.exits(0, "site")
	if leaks := e.holders("out/site", ownInput, libraryInput); leaks != "" {
		t.Errorf("without a work list, an input is in\n%s", leaks)
	}
	e.exits(0, "site", "--evidence", "all")
	if e.holders("out/site", ownInput) == "" || e.holders("out/site", libraryInput) == "" || patches() < 2 {
		t.Error("all withholds something")
	}
}

func TestEveryCommandRefusesARunThatDoesNotVerify(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct{ change, cause string }{
		"edited":      {"echo >> $FULL/packet/example.com/billing/packet.md", "packet.md differs"},
		"without key": {"rm $FULL/attest/signer.pub.pem", "signer.pub.pem is absent"},
		"untrusted":   {"openssl ecparam -genkey -name prime256v1 | openssl ec -pubout > nightly.pub", "trusted signer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEstate(t, "")
			must(t, os.Remove(e.path("fleet.yaml")), os.CopyFS(e.dir, os.DirFS(v1Folder)))
			folders, err := filepath.Glob(e.path(v1Run))
			must(t, err)
			e.sh(".", "git clone -q billing.bundle billing; FULL="+folders[0]+"; "+c.change)
			for _, folder := range folders { // the run, and the quiet night that carries it
				for _, command := range [][]string{{"verify"}, {"assess", "--require", "G4"}, {"replay", "--sandbox", "bwrap"}, {"propose", "--dry-run"}} {
					e.says(1, c.cause, append(command, folder, "-f", "fleet.yaml")...)
				}
				if goals, _ := e.exits(0, "assess", folder, "-f", "fleet.yaml"); strings.Count(goals, "not measured") != 13 || !strings.Contains(goals, c.cause) {
					t.Errorf("assess says\n%s", goals)
				}
			}
		})
	}
}
