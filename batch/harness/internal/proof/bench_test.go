//go:build bench

package proof_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/proof"
	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

type bench struct {
	*testing.T
	source  *advisory.Source
	sandbox *stage.Recorder
}

func newBench(t *testing.T) bench {
	source, err := advisory.Open(os.Getenv("OSV_DB"), []string{"Go"})
	box, boxErr := backend.Open(t.Context(), backend.Bubblewrap, "")
	if err := errors.Join(err, boxErr); err != nil {
		t.Fatal(err)
	}
	return bench{t, source, &stage.Recorder{Sandbox: box}}
}

func (b bench) library(module string) adapter.Library {
	cache := filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid()))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		b.Fatal(err)
	}
	work, err := folder.New(cache)
	b.Cleanup(func() { os.RemoveAll(work) })
	err = errors.Join(err, os.WriteFile(work+"/go.mod", []byte("module bench\ngo 1.21\n"), 0o644))
	project, openErr := golang.Adapter{}.Open(b.Context(), adapter.Workspace{Source: work, Dir: ".", Scratch: work, Cache: cache, Sandbox: b.sandbox, Progress: func(string) {}})
	if err := errors.Join(err, openErr); err != nil {
		b.Fatal(err)
	}
	inventory, err := project.Resolve(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	// A library gets the toolchain of the modules that require it, and every module requires the standard library.
	standard := inventory.Items[slices.IndexFunc(inventory.Items, func(item runs.Item) bool { return item.Package == runs.StandardLibrary })]
	library, err := adapter.LibraryOf(project, runs.Item{Package: module, PURL: standard.PURL})
	if err != nil || library == nil {
		b.Fatal("no library: ", err)
	}
	return library
}

func (b bench) advisory(id, module, version string) (runs.Advisory, bool) {
	found := b.source.Lookup(b.Context(), []runs.Item{{Package: module, Version: version, Ecosystem: "Go"}}).Advisories
	i := slices.IndexFunc(found, func(a runs.Advisory) bool { return a.ID == id })
	if i < 0 {
		return runs.Advisory{}, false
	}
	return found[i], true
}

// A catalogue has no fix commits.
type catalogue struct {
	source *advisory.Source
	module string
}

func (c catalogue) Advisories(ctx context.Context, versions ...string) ([]runs.Advisory, error) {
	var items []runs.Item
	for _, version := range versions {
		items = append(items, runs.Item{Package: c.module, Version: version, Ecosystem: "Go"})
	}
	lookup := c.source.Lookup(ctx, items)
	if lookup.Status != runs.Pass {
		return nil, errors.New(lookup.Error)
	}
	return lookup.Advisories, nil
}

func (catalogue) Patch(context.Context, runs.Advisory) ([]byte, error) { return nil, nil }

// prove prints all that a reader needs to judge the attempt, and returns the tests that it cites.
func (b bench) prove(library adapter.Library, request proof.Request) (cited []string) {
	ctx, cancel := context.WithTimeout(b.Context(), 8*time.Minute)
	defer cancel()
	started := time.Now()
	request.Ecosystem = "Go"
	attempt, err := proof.Prover{Library: library, Catalogue: catalogue{b.source, request.Advisory.Package}, Seed: seedtest.Seed(b.T), Progress: func(string) {}}.Prove(ctx, request)
	fmt.Printf("%s %s %s to %s, %.0f s: %s. %s\n", request.Advisory.ID, request.Advisory.Package, request.Vulnerable, attempt.Fixed, time.Since(started).Seconds(), attempt.Outcome, attempt.Basis)
	fmt.Printf("\tsummary: %s\n\treverted: %.600s\n", request.Advisory.Summary, strings.ReplaceAll(strings.Join(attempt.Reverted, " "), request.Advisory.Package, ""))
	if err != nil {
		fmt.Println("\tstopped:", err)
	}
	for _, test := range attempt.Tests {
		if test.Cited() && err == nil {
			cited = append(cited, test.Name)
		}
		if test.Outcomes.Fixed != runs.Fail {
			fmt.Printf("\t%s %.200s: %s %v %s\n", test.Name, test.Reproducer, test.Verdict, test.Outcomes, test.Tie)
		}
	}
	return cited
}

// rows reads $PROOFS, whose columns start: advisory, module, vulnerable, fixed. A control's first is "control (ID)".
func (b bench) rows() (rows [][]string) {
	content, err := os.ReadFile(os.Getenv("PROOFS"))
	if err != nil {
		b.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows[1:]
}

// TestBenchKnown hands each row to the prover as if it crossed the fix. A proof for a control fails it.
func TestBenchKnown(t *testing.T) {
	b := newBench(t)
	rows, proved := b.rows(), map[bool]int{}
	for _, row := range rows {
		id, isControl := strings.CutPrefix(strings.TrimSuffix(row[0], ")"), "control (")
		fixing := rows[slices.IndexFunc(rows, func(other []string) bool { return other[0] == id })]
		t.Run(row[0], func(t *testing.T) {
			b.T = t
			a, found := b.advisory(id, fixing[1], fixing[2])
			if !found {
				t.Fatal("the database lacks it")
			}
			if cited := b.prove(b.library(row[1]), proof.Request{Advisory: a, Vulnerable: row[2], Fixed: row[3]}); len(cited) > 0 {
				if proved[isControl]++; isControl {
					t.Errorf("a false proof: %v", cited)
				}
			}
		})
	}
	t.Logf("proved: %d advisories and %d controls, of %d rows", proved[false], proved[true], len(rows))
}

// TestBenchDrawn tries 20 other advisories that name symbols, and whose fixed release and the one before it can be had.
func TestBenchDrawn(t *testing.T) {
	b := newBench(t)
	archive, err := zip.OpenReader(advisory.DatabaseFile(os.Getenv("OSV_DB"), "Go"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	known, names := b.rows(), []string{}
	for _, file := range archive.File {
		names = append(names, file.Name)
	}
	slices.Sort(names)
	seed.Shuffle(seedtest.Seed(t).Stream("advisories to prove"), names)
	tried, proved := 0, 0
	for _, name := range names {
		var record struct {
			ID       string
			Affected []struct {
				Package struct{ Name string }
				Ranges  []struct{ Events []struct{ Fixed string } }
			}
		}
		content, _ := fs.ReadFile(archive, name) // Open has checked them all
		if tried == 20 || !bytes.Contains(content, []byte(`"symbols"`)) || json.Unmarshal(content, &record) != nil || slices.ContainsFunc(known, func(row []string) bool { return row[0] == record.ID }) {
			continue
		}
		module, events := record.Affected[0].Package.Name, record.Affected[0].Ranges[0].Events
		if fixed := "v" + events[len(events)-1].Fixed; strings.Contains(module, ".") && fixed != "v" {
			library := b.library(module)
			versions, _ := library.Versions(t.Context()) // without them it cannot be had
			if i := slices.Index(versions, fixed); i > 0 {
				_, oldErr := library.Release(t.Context(), versions[i-1])
				_, newErr := library.Release(t.Context(), fixed)
				if a, found := b.advisory(record.ID, module, versions[i-1]); found && oldErr == nil && newErr == nil {
					tried++
					t.Run(a.ID, func(*testing.T) {
						proved += min(len(b.prove(library, proof.Request{Advisory: a, Vulnerable: versions[i-1]})), 1)
					})
				}
			}
		}
	}
	t.Logf("proved: %d of %d", proved, tried)
}
