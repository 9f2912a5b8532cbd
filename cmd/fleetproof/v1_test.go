package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// testdata/v1 was made by fleetproof, and must never be edited or made again: every release has to open, verify and replay it.
const v1Folder, v1Run = "testdata/v1", "runs/billing/*"

func TestWhatVersion1StoredStillWorks(t *testing.T) {
	slow(t)
	e := newEstate(t, "")
	must(t, os.Remove(e.path("fleet.yaml")), os.CopyFS(e.dir, os.DirFS(v1Folder)), conform(e.path("runs")))
	e.sh(".", "git clone -q billing.bundle billing")
	folders, err := filepath.Glob(e.path(v1Run))
	must(t, err)
	for _, folder := range folders {
		e.says(0, "(?m)^trusted", "verify", folder, "-f", "fleet.yaml")
		e.says(0, `G6 +met(?s:.*)G11 +met`, "assess", folder)
	}
	if run := runs.Examine(folders[0]); len(folders) != 2 || len(run.Damage) > 0 || len(run.Packages[0].Accepted()) == 0 || run.Reviews[0].Acceptance.Counts.Accepted == 0 {
		t.Errorf("of %d runs, the first has lost something: %v", len(folders), run.Damage)
	}
	e.says(0, "The replay gives the same", "replay", folders[0], "--sandbox", "bwrap")
	e.says(0, `Share\(`, "seeds", "list")
	e.exits(0, "site")
	e.matches(e.read("out/site/index.html"), "billing")
	e.says(0, "warning: no trusted signer signed tonight's runs", "batch")
}

// testdata/v1-added is of the same kind, and has what was added to format 1 after its first release.
const addedFolder = "testdata/v1-added"

// testdata/v1-reuse has a run whose rehearsal of an upgrade reused a result, and set an unaffected test apart.
const reuseFolder = "testdata/v1-reuse"

func TestEveryStoredRunVerifiesAndKeepsAllItsFields(t *testing.T) {
	for folder, count := range map[string]int{
		v1Folder + "/runs": 2, addedFolder + "/runs": 9, addedFolder + "/runs/" + runs.ChecksFolder: 1, reuseFolder + "/runs": 1,
	} {
		top, _, _ := strings.Cut(folder, "/runs")
		policy, policyErr := evidence.ReadPolicy([]string{top + "/nightly.pub"}, nil)
		dirs, err := runs.Find(folder)
		if must(t, policyErr, err); len(dirs) != count {
			t.Errorf("%s has %d runs, want %d", folder, len(dirs), count)
		}
		for _, dir := range dirs {
			if run := runs.Examine(dir); len(run.Damage) > 0 || policy.Verify(run).Trust != runs.Trusted {
				t.Errorf("%s: %v %v", dir, run.Damage, policy.Verify(run).Problems)
			}
			wantOneReading(t, dir)
		}
		must(t, filepath.WalkDir(folder, func(file string, _ fs.DirEntry, err error) error {
			for _, s := range schemas {
				if err == nil && regexp.MustCompile(s.files+"$").MatchString(file) {
					err = decodeWhole(file, s.record)
				}
			}
			return err
		}))
	}
}

// wantOneReading holds the site's quicker reader to the one that all else uses.
func wantOneReading(t *testing.T, dir string) {
	snapshot, examined := runs.Snapshot(dir), runs.Examine(dir)
	for field, value := range reflect.ValueOf(*snapshot).Fields() {
		if field.IsExported() && !reflect.DeepEqual(value.Interface(), reflect.ValueOf(*examined).FieldByIndex(field.Index).Interface()) {
			t.Errorf("%s: a snapshot has another %s", dir, field.Name)
		}
	}
	if !snapshot.KnownWhole(runs.RecordFile) {
		t.Errorf("%s: the quicker reader refuses %s", dir, runs.RecordFile)
	}
}

// decodeWhole fails for a field that today's type lacks, since reading the record would lose it.
func decodeWhole(file string, record any) error {
	content, err := os.ReadFile(file)
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err = errors.Join(err, decoder.Decode(reflect.New(reflect.TypeOf(record)).Interface())); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func TestWhatWasAddedToVersion1StillWorks(t *testing.T) {
	slow(t)
	e, in := newEstate(t, ""), &inbox{arrived: map[string][]string{}}
	hooks := httptest.NewServer(in)
	defer hooks.Close()
	must(t, os.Remove(e.path("fleet.yaml")), os.RemoveAll(e.path("osv")), os.CopyFS(e.dir, os.DirFS(addedFolder)), conform(e.path("runs")))
	e.env = []string{"GOPROXY=file://" + e.path("proxy"), "GOSUMDB=off", "GOMODCACHE=" + e.path("modules"), "SHOP_HOOK=" + hooks.URL + "/shop", "WEB_HOOK=" + hooks.URL + "/web"}
	e.sh(".", "git clone -q labels.bundle repositories/labels")

	e.write("fleet.yaml", e.read("fleet.yaml")+"stands_for: 30000d\n") // so that the test does not age
	e.exits(0, "site")
	e.matches(e.read("out/site/advisories.csv"), `(?m)^labels,GO-9,high,open,shop,.*,affected,proved,`)
	e.matches(e.read("out/site/advisories.csv"), `(?m)^web,GHSA-1,unrated,accepted,`)
	e.matches(e.read("out/site/repositories/labels.html"), `(?s)4 runs, 4 of them finished.*no result changed.*go get example.com/widths@v1.0.1`)
	e.matches(e.read("out/site/repositories/greeter.html"), `GET /hello/\{name\}`)
	e.matches(e.read("out/site/source/labels/index.html"), `fee/fee.go`)
	e.says(0, `labels +.*v1.0.0`, "who", "example.com/widths")

	checks, checksErr := runs.Find(e.path("runs/" + runs.ChecksFolder))
	folders, err := runs.Find(e.path("runs/labels"))
	must(t, checksErr, err)
	e.says(1, "gives `result 5`, where the base gave `result 0`", "check", "--from", checks[0], "--head", runs.Examine(checks[0]).Record.Head, "--fail-on", "behaviour")
	e.says(0, "The replay gives the same", "replay", folders[len(folders)-1], "--sandbox", "bwrap")

	// One team's messages were refused, and still wait. The other team has had its own.
	e.exits(0, "doctor", "--signing-key", "signing.key", "--osv-db", "osv")
	timeless := strings.Replace(e.read("fleet.yaml"), "{high: 30d}", "{high: 30000d}", 1) // an overdue advisory would be news
	e.write("fleet.yaml", timeless+"trusted_keys: [signing.pub]\nsigning_key: signing.key\n")
	e.batch("--advisories-only")
	in.want(e, "/shop", "3 new items.*GO-9", "1 new item")
	in.want(e, "/web")
}
