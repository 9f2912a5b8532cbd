package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// inventoryGaps are the reasons why a run's count of advisories may be too low.
func inventoryGaps(run *runs.Run) []runs.Gap {
	var gaps []runs.Gap
	if worklist := run.Tested().Worklist; worklist != nil {
		gaps = slices.Clone(worklist.Gaps)
		// A run that recorded no files put these among the entries that it omitted.
		for _, entry := range worklist.Omitted {
			if len(worklist.Files) == 0 && (strings.HasPrefix(entry.Reason, "a submodule") || strings.HasPrefix(entry.Reason, "it has no lock file")) &&
				!slices.ContainsFunc(gaps, func(gap runs.Gap) bool { return gap.Subject == entry.Symbol }) && isWithin(entry.Symbol, run.Record.Args.Dir) {
				gaps = append(gaps, runs.Gap{Subject: entry.Symbol, Reason: entry.Reason})
			}
		}
	}
	if run.Lookup != nil {
		gaps = append(gaps, run.Lookup.Gaps...)
	}
	return gaps
}

func isWithin(file, dir string) bool {
	return path.Clean(dir) == "." || strings.HasPrefix(file, dir+"/")
}

// partialSentence names the first cause.
func partialSentence(run *runs.Run) Line {
	gaps := inventoryGaps(run)
	if len(gaps) == 0 {
		return nil
	}
	label := "The count is partial."
	if !exposureOf(run).Known {
		label = "The list of dependencies is partial."
	}
	sentence := line(" ", Span{Text: label, Tone: Unknown}, " For ", code(gaps[0].Subject), ": ", strings.TrimSuffix(firstLine(gaps[0].Reason), "."), ".")
	if len(gaps) > 1 {
		sentence = line(sentence, " The section on dependencies has ", Count(len(gaps)-1, "more cause"), ".")
	}
	return sentence
}

const undated = "an unknown date"

// oldestData is the date of the oldest database that a lookup found too old, or empty.
func oldestData(lookup *runs.Lookup) string {
	old := slices.DeleteFunc(slices.Clone(lookup.Databases), func(d runs.Database) bool { return !d.Old })
	if len(old) == 0 {
		return ""
	}
	return dataDate(slices.MinFunc(old, func(a, b runs.Database) int { return a.Newest.Compare(b.Newest) }))
}

func dataDate(d runs.Database) string {
	if d.Newest.IsZero() {
		return undated
	}
	return d.Newest.UTC().Format(time.DateOnly)
}

func isOld(date string) string {
	if date == undated {
		return "may be old"
	}
	return "is old"
}

// dataSentence says where the advisories come from, and how recent they are.
func dataSentence(run *runs.Run) Line {
	if run.Lookup == nil || run.Lookup.Status != runs.Pass {
		return nil
	}
	sentence := line("Looked up in ", link(run.Lookup.Source, runs.LookupFile), ".")
	if len(run.Lookup.Databases) == 0 && run.Lookup.Digest != "" {
		return line(sentence, " The date of its data is not recorded.")
	}
	for _, d := range run.Lookup.Databases {
		if sentence = line(sentence, " The data for ", d.Ecosystem, " is of ", dataDate(d), "."); d.Old {
			sentence = line(sentence, " ", Span{Text: "That " + isOld(dataDate(d)) + ".", Tone: Unknown})
		}
	}
	return sentence
}

// inventoryBlocks show what the count of advisories rests on.
func inventoryBlocks(run *runs.Run) []Block {
	worklist := run.Tested().Worklist
	if worklist == nil {
		return nil
	}
	dependencies := worklist.Dependencies()
	lead := line("The run found ", link(Count(len(dependencies), "package"), run.Cite(runs.WorklistFile)), " that the repository depends on")
	if development := count(dependencies, func(item runs.Item) bool { return item.Scope == runs.ScopeDevelopment }); development > 0 {
		lead = line(lead, ", ", development, " of them only for development")
	}
	if lead = line(lead, "."); len(worklist.Items) > len(dependencies) {
		lead = line(lead, " It also has ", Count(len(worklist.Items)-len(dependencies), "package"), " of its own, for which no advisory is looked up.")
	}
	var versions []Line
	for _, item := range dependencies {
		if item.VersionFrom != "" {
			versions = append(versions, line(code(item.Package), " is judged at ", code(item.Version), ", from ", item.VersionFrom, "."))
		}
	}
	var unread, whole [][]Line
	for _, gap := range inventoryGaps(run) {
		read, packages := Span{Text: "unknown", Tone: Unknown}, ""
		if i := slices.IndexFunc(worklist.Files, func(f runs.DependencyFile) bool { return f.Path == gap.Subject }); i >= 0 {
			read.Text, packages = cmp.Or(readWords[worklist.Files[i].Read], read.Text), fmt.Sprint(worklist.Files[i].Packages)
		}
		unread = append(unread, row(code(gap.Subject), read, packages, firstLine(gap.Reason)))
	}
	for _, f := range worklist.Files {
		if f.Read == runs.ReadWhole {
			whole = append(whole, row(code(f.Path), f.Packages))
		}
	}
	return []Block{
		paragraph(lead), paragraph(dataSentence(run)), {List: versions},
		table(unread, "What makes the count partial", "Read", "Packages", "Cause"),
		fold(Count(len(whole), "dependency file")+" read whole", table(whole, "File", "Packages that it gave")),
	}
}

var readWords = map[string]string{runs.ReadInPart: "in part", runs.NotRead: "not read"}
