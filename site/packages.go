package site

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/site/internal/export"
)

// An inventory collects who uses which package, from many goroutines.
type inventory struct {
	mu   sync.Mutex
	uses []report.Use
	indexHead
}

// indexHead is what holds of the whole index of packages.
type indexHead struct {
	State        string // of the folder of runs, and of whom its reader trusts
	AsOf         time.Time
	Repositories int
	Doubts       map[string]string // by repository, why it may use packages that are not listed
	Parts        int
}

const indexHeadName = ledgerName + ".packages"

// add takes an estate of one. listed returns the work list of the run that has a page, if that verifies.
func (v *inventory) add(repository report.Estate, name string, listed func(page string) *runs.Worklist) {
	page, doubt := repository.Inventory()
	if page == "" && doubt == "" { // it is retired
		return
	}
	var uses []report.Use
	if page != "" {
		if worklist := listed(page); worklist != nil {
			uses = repository.Uses(worklist)
		} else {
			doubt = "the run that listed its packages no longer verifies"
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.uses, v.Repositories = append(v.uses, uses...), v.Repositories+1; doubt != "" {
		v.Doubts[name] = doubt
	}
}

// The index is split by name into parts of about this many uses, so that a reader loads half a megabyte for any package.
const usesInAPart = 5000

func partOf(name string, parts int) int {
	sum := fnv.New32a()
	sum.Write([]byte(report.PackageKey(name)))
	return int(sum.Sum32() % uint32(parts))
}

// A part is a script, because a page that is opened from disk cannot fetch JSON.
const partStart, partEnd = "receiveUses(", ");\n"

func partName(part int) string { return fmt.Sprintf("packages/uses-%d.js", part) }

// A useRow is a use as a part holds it. packages.js mirrors it.
type useRow [8]string

func rowOf(u report.Use) useRow {
	return useRow{u.Ecosystem, u.Package, u.Version, u.Repository, u.Team, u.Scope, u.Path, u.LastKnown}
}

func (r useRow) use() report.Use {
	return report.Use{Ecosystem: r[0], Package: r[1], Version: r[2], Repository: r[3], Team: r[4], Scope: r[5], Path: r[6], LastKnown: r[7]}
}

// addPackages writes the index, its page and its table.
func (p *press) addPackages(v *inventory) error {
	report.SortUses(v.uses)
	v.Parts = 1 + len(v.uses)/usesInAPart
	parts, pages := make([][]useRow, v.Parts), map[string]string{}
	names := [][]any{} // a package, its ecosystem, how many repositories use it, and its part
	for rest := v.uses; len(rest) > 0; {
		first, part, users := rest[0], partOf(rest[0].Package, v.Parts), map[string]bool{}
		for ; len(rest) > 0 && rest[0].Package == first.Package && rest[0].Ecosystem == first.Ecosystem; rest = rest[1:] {
			parts[part], users[rest[0].Repository] = append(parts[part], rowOf(rest[0])), true
			if name := rest[0].Repository; pages[name] == "" {
				pages[name] = "../" + address("repositories", name)
			}
		}
		names = append(names, []any{first.Package, first.Ecosystem, len(users), part})
	}
	var errs []error
	write := func(name, start string, content any, end string) {
		encoded, err := json.Marshal(content)
		errs = append(errs, err, p.top.write(name, slices.Concat([]byte(start), encoded, []byte(end))))
	}
	for i, rows := range parts {
		write(partName(i), partStart, append([]useRow{}, rows...), partEnd)
	}
	write("packages/names.js", "const packageIndex = ", map[string]any{"names": names, "pages": pages, "partial": len(v.Doubts)}, ";\n")
	write(indexHeadName, "", v.indexHead, "\n")
	page := address("packages", "index")
	return errors.Join(append(errs, p.top.write("packages.csv", export.Packages(v.uses)), p.addDocument(page, "packages", v.document(len(names)), params{}))...)
}

func (v *inventory) document(packages int) report.Document {
	const mostDoubts = 50
	d := report.Document{Title: "Packages"}
	var doubts []report.Line
	for _, name := range slices.Sorted(maps.Keys(v.Doubts))[:min(len(v.Doubts), mostDoubts)] {
		doubts = append(doubts, report.Line{{Text: name, File: address("repositories", name)}, {Text: ": " + v.Doubts[name] + "."}})
	}
	var partial report.Line
	if n := len(v.Doubts); n > 0 {
		partial = report.Line{{Text: "partial", Tone: report.Unknown}, {Text: " " + report.Count(n, "repository") + " may use other packages too" + cmp.Or(map[bool]string{true: ". These are the first:"}[n > mostDoubts], ":")}}
	}
	d.Add("outcome", "What is listed", report.Block{Paragraph: report.Line{
		{Text: report.Count(packages, "package") + " in " + report.Count(v.Repositories, "repository") + ", also as "}, {Text: "CSV", File: "packages.csv"}, {Text: "."},
	}}, report.Block{Paragraph: partial}, report.Block{List: doubts})
	return d
}
