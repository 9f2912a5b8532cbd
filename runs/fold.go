package runs

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// FoldFormat is the format in the run.json of a fold: a folder that takes the place of a month's quiet nights.
const FoldFormat = "fleetproof/fold/v1"

// FoldFile holds a fold's nights.
const FoldFile = "nights.json"

// A Fold is the records of some quiet nights of one repository, without their signatures and derived files.
type Fold struct {
	Nights []FoldedNight `json:"nights"` // in the order of their folders' names
	// Records holds each record once, by the digest of its file. Nights in a row have much in common.
	Records map[string]json.RawMessage `json:"records"`
}

// A FoldedNight is what one quiet night's folder held.
type FoldedNight struct {
	Folder    string            `json:"folder"`
	Carries   string            `json:"carries"` // the folder of that run
	Statement string            `json:"statement_digest"`
	Signer    string            `json:"signer"` // its kind
	Files     map[string]string `json:"files"`  // digests, by path
}

const foldMark = "-fold-"

// Month is the start of the names of a month's folders, runs and folds alike.
func Month(folder string) string { return folder[:min(len(folder), len("200601"))] }

// IsFold goes by the folder's name, which is the time of its first night, the mark and an id.
func IsFold(dir string) bool { return strings.Contains(filepath.Base(dir), foldMark) }

// Name names the folder of a fold that has nights.
func (f *Fold) Name(id string) string {
	stamp, _, _ := strings.Cut(f.Nights[0].Folder, "-")
	return stamp + foldMark + id
}

// Folds returns the folds in a repository's folder, in order.
func Folds(dir string) (folds []string) {
	entries, _ := os.ReadDir(dir) // it may never have been run
	for _, entry := range entries {
		if entry.IsDir() && IsFold(entry.Name()) && !hidden(entry.Name()) {
			folds = append(folds, filepath.Join(dir, entry.Name()))
		}
	}
	return folds
}

// FoldedInto returns the folds that list the night which had a folder. They have not been verified.
func FoldedInto(dir string) []string {
	return slices.DeleteFunc(Folds(filepath.Dir(dir)), func(fold string) bool {
		return Month(filepath.Base(fold)) != Month(filepath.Base(dir)) || !listedIn(fold)[filepath.Base(dir)]
	})
}

func listedIn(dir string) map[string]bool {
	var fold Fold
	_ = readJSON(dir, FoldFile, &fold) // a damaged one lists none
	listed := map[string]bool{}
	for _, night := range fold.Nights {
		listed[night.Folder] = true
	}
	return listed
}

// Add takes in a night's records, of which it returns how many bytes its whole folder has.
func (f *Fold) Add(run *Run, night FoldedNight) (bytes int) {
	night.Folder, night.Carries, night.Files = filepath.Base(run.Dir), run.Carried.Folder, map[string]string{}
	records := map[string]json.RawMessage{}
	for file, content := range run.Contents(run.Files) {
		signs := strings.HasPrefix(path.Base(file), "statement.")
		if bytes += len(content); path.Ext(file) == ".json" && !Derived(file) && !signs {
			night.Files[file], records[Digest(content)] = Digest(content), content
		}
	}
	f.Merge(&Fold{[]FoldedNight{night}, records})
	return bytes
}

// Merge adds the nights that it does not have yet.
func (f *Fold) Merge(other *Fold) {
	if f.Records == nil {
		f.Records = map[string]json.RawMessage{}
	}
	for _, night := range other.Nights {
		at, found := slices.BinarySearchFunc(f.Nights, night.Folder, func(n FoldedNight, folder string) int { return strings.Compare(n.Folder, folder) })
		if !found {
			f.Nights = slices.Insert(f.Nights, at, night)
			for _, digest := range night.Files {
				f.Records[digest] = other.Records[digest]
			}
		}
	}
}

// OwnNights returns those of a fold's nights that nothing beside it stands for. A folding that was killed, or
// a restored backup, leaves a night in its own folder or in another fold too. It then counts there.
func (r *Run) OwnNights() []FoldedNight {
	dir, _ := filepath.Abs(r.Dir) // it has just been read
	elsewhere := map[string]bool{}
	for _, other := range Folds(filepath.Dir(dir)) {
		if other < dir && Month(filepath.Base(other)) == Month(filepath.Base(dir)) {
			maps.Copy(elsewhere, listedIn(other))
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Fold.Nights), func(night FoldedNight) bool {
		return elsewhere[night.Folder] || !isSibling(night.Folder) || isRun(filepath.Join(filepath.Dir(dir), night.Folder))
	})
}

// Unfold loads one of a fold's nights as if its folder were still there. Nights that are given the same sources read a carried run only once.
func (r *Run) Unfold(night FoldedNight, sources map[string]*Run) *Run {
	// The fold's signature has taken the place of the night's.
	files := append(slices.Collect(maps.Keys(night.Files)), runEnvelope)
	slices.Sort(files)
	run := &Run{Dir: filepath.Join(r.Dir, "..", night.Folder), Files: files, Sandboxes: map[string]*SandboxRecord{}}
	l := loader{folder: foldedFiles{r.Fold, night}, run: run}
	if l.load(); run.Carried == nil {
		return run
	}
	source, loaded := sources[run.Carried.Folder]
	if !loaded {
		source = run.loadSource()
		sources[run.Carried.Folder] = source
	}
	l.carry(source)
	return run
}

type foldedFiles struct {
	*Fold
	night FoldedNight
}

func (f foldedFiles) Read(name string) ([]byte, error) {
	if content, found := f.Records[f.night.Files[name]]; found {
		return content, nil
	}
	return nil, fs.ErrNotExist
}
