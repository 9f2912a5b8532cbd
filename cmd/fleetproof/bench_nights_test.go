//go:build bench

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A footprint is the size of a folder's files, and the blocks that they and its folders take.
type footprint struct{ bytes, blocks int64 }

func footprintOf(t *testing.T, dir string) (f footprint) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			if f.blocks += info.Sys().(*syscall.Stat_t).Blocks * 512; !info.IsDir() {
				f.bytes += info.Size()
			}
		}
		return err
	}))
	return f
}

func TestBenchQuietNights(t *testing.T) {
	const nights = 30
	repositories := strings.Fields(given(t, "NIGHTS_REPOS"))
	e := newEstate(t, "")
	// Real repositories need downloads, which an estate turns off. An empty GOPROXY leaves the choice to `go env`.
	e.env = append(os.Environ(), "FLEETPROOF_CACHE="+e.path("cache"), "GOFLAGS=-modcacherw", "GOPROXY="+os.Getenv("GOPROXY"))
	fleet := fmt.Sprintf("osv_db: %q\nsandbox: bwrap\nsigning_key: signing.key\ndefaults: {target: dependencies, proof_budget: 0}\nrepositories:\n", given(t, "OSV_DB"))
	for _, repository := range repositories {
		fleet += fmt.Sprintf("  - url: %q\n", repository)
	}
	e.write("fleet.yaml", fleet)
	for name, entry := range e.batch() {
		t.Logf("%s: %s", name, entry.Summary)
	}
	runsBefore, siteBefore := footprintOf(t, e.path("out/runs")), footprintOf(t, e.path("out/site"))
	tell := func(state string) {
		each := float64(nights*len(repositories)) * 1000
		stored, site := footprintOf(t, e.path("out/runs")), footprintOf(t, e.path("out/site"))
		t.Logf("%s, for a repository and night: runs %.1f KB, %.1f KB in blocks; site %.1f KB, %.1f KB in blocks", state,
			float64(stored.bytes-runsBefore.bytes)/each, float64(stored.blocks-runsBefore.blocks)/each,
			float64(site.bytes-siteBefore.bytes)/each, float64(site.blocks-siteBefore.blocks)/each)
	}
	for range nights {
		for _, entry := range e.batch() {
			if !entry.Carried {
				t.Fatalf("the night is not quiet: %+v", entry)
			}
		}
	}
	tell("as written")
	e.exits(0, "prune", "--fold-after", "0")
	e.exits(0, "site")
	tell("folded, but for the last night")
}
