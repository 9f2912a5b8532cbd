package site

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// A reading is what Who needs of one folder, once that has been verified.
type reading struct {
	State   string // of its files, those of the run that it carries, this program and whom it trusts
	Digests []report.Digest
	Items   []runs.Item
}

func (r *reading) add(d report.Digest, worklist *runs.Worklist) {
	d.Advisories, d.Left, d.Findings = nil, nil, nil // they can be many, and say nothing of which run stands
	if r.Digests = append(r.Digests, d); len(d.Packages) == 0 {
		return
	}
	for _, i := range worklist.Items {
		r.Items = append(r.Items, runs.Item{
			Package: i.Package, Version: i.Version, PURL: i.PURL, Ecosystem: i.Ecosystem, Change: i.Change, Depth: i.Depth, Scope: i.Scope, Via: i.Via,
		})
	}
}

// A readingStore keeps readings in the cache, a file for each repository. Verifying a run takes ten times as long as
// seeing that none of its files has changed.
type readingStore struct {
	*builder
	dir      string // empty if nothing is kept
	settings string
}

func (b *builder) readingStore() readingStore {
	self, err := os.Executable()
	if err != nil || b.Cache == "" {
		return readingStore{builder: b}
	}
	return readingStore{b, filepath.Join(b.Cache, "inventories"), fingerprint(self) + b.Policy.Digest()}
}

// A reader reads the folders of one repository.
type reader struct {
	readingStore
	dirs         []string
	file         string
	stored, used map[string]reading // by folder name
	prints       map[string]string
	changed      bool
}

// open takes all of a repository's folders. The caller must close the reader.
func (s readingStore) open(dirs []string) *reader {
	r := &reader{readingStore: s, dirs: dirs, stored: map[string]reading{}, used: map[string]reading{}, prints: map[string]string{}}
	if home, err := filepath.Abs(filepath.Dir(dirs[0])); err == nil && s.dir != "" {
		r.file = filepath.Join(s.dir, strings.TrimPrefix(runs.Digest([]byte(home)), "sha256:"))
		if kept, err := os.ReadFile(r.file); err == nil && !r.decode(kept) {
			clear(r.stored)
		}
	}
	return r
}

// A file starts with a line that has the digest of the rest, so that damage cannot pass for another answer.
func (r *reader) decode(kept []byte) bool {
	digest, encoded, _ := bytes.Cut(kept, []byte("\n"))
	return string(digest) == runs.Digest(encoded) && gob.NewDecoder(bytes.NewReader(encoded)).Decode(&r.stored) == nil
}

func (r *reader) read(dir string) (read reading) {
	// The state is taken first, so that a file which changes during the verification is verified again next time.
	name, source := filepath.Base(dir), filepath.Join(filepath.Dir(dir), carriedBy(dir))
	read.State = r.stateOf(dir, source)
	if stored, found := r.stored[name]; found && stored.State == read.State {
		r.used[name] = stored
		return stored
	}
	if r.fromBuild(dir, &read) {
		r.used[name], r.changed = read, true
		return read
	}
	for run, verification := range r.Policy.Open(dir) {
		read.add(report.DigestOf(run, verification), run.Worklist)
		if verification.Holds() && verification.Source != nil && run.Source.Dir == source { // it has been verified along with the night
			carried := reading{State: r.stateOf(source, filepath.Dir(dir))}
			carried.add(report.DigestOf(run.Source, *verification.Source), run.Source.Worklist)
			r.stored[filepath.Base(source)] = carried
		}
	}
	// Which of a fold's nights count depends on the folders around it. And a run that could not be read may be readable next time.
	if !runs.IsFold(dir) && len(read.Digests) == 1 && read.Digests[0].Verifies() {
		r.used[name], r.changed = read, true
	}
	return read
}

// fromBuild fills in the reading of a run that a build under way has verified already.
func (r *reader) fromBuild(dir string, read *reading) bool {
	if r.built == nil {
		return false
	}
	var worklist runs.Worklist
	unread := limit.Unmarshal(contentOf(&runs.Run{Dir: dir}, runs.WorklistFile), &worklist)
	d, verifies := r.stillVerifies(dir)
	if !verifies || unread != nil && len(d.Packages) > 0 {
		return false
	}
	read.add(d, &worklist)
	return true
}

// stateOf passes over what is not one of the repository's folders, since a night could name any path.
func (r *reader) stateOf(dirs ...string) string {
	state := r.settings
	for _, dir := range dirs {
		if r.prints[dir] == "" && r.file != "" && slices.Contains(r.dirs, dir) {
			r.prints[dir] = fingerprint(dir)
		}
		state += r.prints[dir]
	}
	return state
}

// close keeps the readings that were used, if one is new. An answer needs no cache, so a failure is not reported.
func (r *reader) close() {
	var encoded bytes.Buffer
	if !r.changed || r.file == "" || os.MkdirAll(r.dir, 0o700) != nil || gob.NewEncoder(&encoded).Encode(r.used) != nil {
		return
	}
	_ = os.WriteFile(r.file, slices.Concat([]byte(runs.Digest(encoded.Bytes())+"\n"), encoded.Bytes()), 0o600)
}

// carriedBy returns the name of the folder that a quiet night says it carries, or nothing.
func carriedBy(dir string) string {
	var carried runs.Carried
	_ = limit.Unmarshal(contentOf(&runs.Run{Dir: dir}, runs.CarriedFile), &carried) // verifying the night reports that
	return carried.Folder
}
