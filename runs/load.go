package runs

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs/limit"
)

const foreignFormat = "ai-test-harness/run-index/v1"

var errNotARun = fmt.Errorf("it is not a run folder: it has no %s, %s or %s/", RecordFile, IndexFile, AttestFolder)

// Load reads a run folder. A record that cannot be read goes into Damage, and
// costs no other record; the error is for a folder that is no run at all.
func Load(dir string) (*Run, error) { return loadWith(dir, nil) }

func loadWith(dir string, held *snapshot) (*Run, error) {
	run, err := loadAlone(dir, held)
	if err != nil || run.Carried == nil {
		return run, err
	}
	folder, err := run.Open()
	if err != nil {
		return nil, &fs.PathError{Op: "opening the run folder", Path: dir, Err: cause(err)}
	}
	defer folder.Close()
	loader{folder: folder, run: run}.carry(run.loadSource())
	return run, nil
}

func loadAlone(dir string, held *snapshot) (*Run, error) {
	run := &Run{Dir: dir, Sandboxes: map[string]*SandboxRecord{}, snapshot: held}
	folder, err := run.Open()
	if err != nil {
		return nil, &fs.PathError{Op: "opening the run folder", Path: dir, Err: cause(err)}
	}
	defer folder.Close()
	if !isRun(dir) {
		return nil, &fs.PathError{Op: "opening the run folder", Path: dir, Err: errNotARun}
	}
	if run.Files, err = folder.List(); err != nil {
		run.Damage = append(run.Damage, Problem{File: ".", Detail: err.Error()})
	}
	slices.Sort(run.Files)
	l := loader{folder: folder, run: run}
	l.load()
	run.nameByFolder()
	return run, nil
}

// Examine is Load for a folder that Find returned: one that cannot be opened is a damaged run.
func Examine(dir string) *Run { return examine(dir, Load) }

func examine(dir string, load func(string) (*Run, error)) *Run {
	run, err := load(dir)
	if err != nil {
		run = &Run{Dir: dir, Damage: []Problem{{File: ".", Detail: "cannot be opened: " + cause(err).Error()}}}
		run.nameByFolder()
	}
	return run
}

// nameByFolder keeps a run whose run.json is lost in its repository's history, where an older run would otherwise stand for it.
func (r *Run) nameByFolder() {
	if r.Record.Repository == "" {
		r.Record.Repository, r.Record.Started = r.Place()
	}
}

// Place returns the repository and the start that the folder's path gives, which no edit of a file can change.
// For a folder that is named otherwise, they are those of the record.
func (r *Run) Place() (repository string, started time.Time) {
	stamp, _, _ := strings.Cut(filepath.Base(r.Dir), "-")
	started, err := time.Parse(folderTime, stamp)
	if err != nil {
		return r.Record.Repository, r.Record.Started
	}
	if r.Record.Started.Truncate(time.Second).Equal(started) { // the name has no fraction of a second
		started = r.Record.Started
	}
	return filepath.Base(filepath.Dir(r.Dir)), started
}

type loader struct {
	folder interface {
		Read(name string) ([]byte, error)
	}
	run *Run
}

func (l loader) load() {
	run := l.run
	if record := decode[Record](l, RecordFile); record != nil {
		run.Record = *record
	}
	if run.Record.Format == FoldFormat {
		run.Fold = decode[Fold](l, FoldFile)
		return
	}
	// Our own index is derived and unsigned, so nothing is taken from it.
	var index Index
	if run.Record.Format != Format {
		run.Index, run.Recorded = decode[Index](l, IndexFile), decode[Assessment](l, AssessmentFile)
		index = *cmp.Or(run.Index, &index)
		run.Record.fillFrom(index)
	}
	if format := run.Record.Format; format != Format && format != foreignFormat && format != "" {
		run.Damage = append(run.Damage, Problem{File: RecordFile, Detail: fmt.Sprintf("format %q is unknown to this version of fleetproof", format)})
		return
	}
	run.Selfcheck = decode[Selfcheck](l, SelfcheckFile)
	run.Worklist = decode[Worklist](l, WorklistFile)
	run.Pipeline = decode[Pipeline](l, PipelineFile)
	run.PipelineTriage = decode[Triage](l, PipelineTriageFile)
	run.Summary = decode[AccountingSummary](l, AccountingSummaryFile)
	if run.Record.Format == Format {
		run.Lookup, run.Environment = decode[Lookup](l, LookupFile), decode[Environment](l, EnvironmentFile)
		run.Carried, run.Pruned = decode[Carried](l, CarriedFile), decode[Pruned](l, PrunedFile)
		run.Upgrades, run.Change = decode[Upgrades](l, UpgradesFile), decode[Change](l, ChangeFile)
		for _, to := range []string{ToRepository, ToOverlay} {
			if offer := decode[Offer](l, ProposalFile.In(to)); offer != nil {
				run.Reviews = append(run.Reviews, Review{run.Dir, to, *offer, decode[Acceptance](l, AcceptanceFile.In(to))})
			}
		}
	}
	for _, item := range l.itemsInScope(index) {
		run.Packages = append(run.Packages, l.loadPackage(item))
	}
	// A folder with nothing but an attestation still says what it is about.
	if run.Record.Repository == "" && len(run.Packages) > 0 {
		run.Record.Repository = run.Packages[0].Package
	}
	for _, file := range run.Files {
		if path.Base(file) == SandboxName {
			run.Sandboxes[file] = decode[SandboxRecord](l, file)
		}
	}
}

func (r *Record) fillFrom(index Index) {
	r.Format = cmp.Or(r.Format, index.Format)
	r.RunID, r.Repository = cmp.Or(r.RunID, index.RunID), cmp.Or(r.Repository, index.Repository)
	r.Ecosystem, r.Mode, r.Head = cmp.Or(r.Ecosystem, index.Ecosystem), cmp.Or(r.Mode, index.Mode), cmp.Or(r.Head, index.Head)
	if r.Started.IsZero() {
		r.Started = index.Started
	}
}

// itemsInScope takes packages from records, because Go's names nest and folders would mislead.
func (l loader) itemsInScope(index Index) []Item {
	var items []Item
	if l.run.Record.Format == Format {
		if l.run.Worklist != nil {
			items = slices.DeleteFunc(slices.Clone(l.run.Worklist.Items), func(item Item) bool { return item.Folder == "" })
		}
		return items
	}
	for _, p := range index.Packages {
		item := Item{Package: p.Package, Folder: cmp.Or(p.Folder, p.Package), Version: p.Version, Depth: p.Depth}
		if p.FirstParty {
			item.Change = ChangeFirstParty
		}
		items = append(items, item)
	}
	if len(items) > 0 {
		return items
	}
	for _, file := range l.run.Files {
		if strings.HasPrefix(file, AttestFolder+"/") && path.Base(file) == AttestationFile.Name {
			if attestation := decode[Attestation](l, file); attestation != nil {
				items = append(items, Item{Package: attestation.Package, Folder: attestation.Package})
			}
		}
	}
	return items
}

func (l loader) loadPackage(item Item) *Package {
	p := &Package{Item: item}
	p.Facts = decode[Facts](l, p.Path(FactsFile))
	if l.run.Record.Format == Format {
		p.API = decode[API](l, p.Path(APIFile))
		p.Exposures = decode[Exposures](l, p.Path(ExposuresFile))
		p.Usage, p.Proofs = decode[Usage](l, p.Path(UsageFile)), decode[Proofs](l, p.Path(ProofsFile))
		p.ModelWork = decode[ModelWork](l, p.Path(ModelWorkFile))
	} else {
		p.Proposal = decode[Proposal](l, p.Path(ProposalFile))
	}
	p.Manifest = decode[Manifest](l, p.Path(ManifestFile))
	p.Results = decode[Results](l, p.Path(ResultsFile))
	p.Mutation = decode[Mutation](l, p.Path(MutationFile))
	p.Relevance = decode[Relevance](l, p.Path(RelevanceFile))
	p.Triage = decode[Triage](l, p.Path(TriageFile))
	p.Accounting = decode[Accounting](l, p.Path(AccountingFile))
	p.Packet = decode[Packet](l, p.Path(PacketFile))
	p.Patch = l.read(p.Path(PatchFile))
	if p.Packet != nil && p.Packet.Request != nil {
		p.Packet.Request.Patch = l.read(p.Path(RequestPatchFile))
	}
	p.VEX = decode[VEX](l, p.Path(VEXFile))
	p.Provenance = decode[Provenance](l, p.Path(ProvenanceFile))
	p.Attestation = decode[Attestation](l, p.Path(AttestationFile))
	return p
}

// read returns nil for a file that is absent or damaged.
func (l loader) read(file string) []byte {
	if !l.run.Has(file) {
		return nil
	}
	data, err := l.folder.Read(file)
	if err != nil {
		l.run.Damage = append(l.run.Damage, Problem{File: file, Detail: err.Error()})
		return nil
	}
	return data
}

func decode[T any](l loader, file string) *T {
	data := l.read(file)
	if data == nil {
		return nil
	}
	if record := decodeWhole[T](l.run.snapshot, file); record != nil {
		return record
	}
	record := new(T)
	if err := limit.Unmarshal(data, record); err != nil {
		l.run.Damage = append(l.run.Damage, Problem{File: file, Detail: "not a valid record: " + err.Error()})
		return nil
	}
	return record
}
