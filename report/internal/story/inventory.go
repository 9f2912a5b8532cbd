package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/report/internal/figures"
	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// partialSentence names the first cause.
func partialSentence(run *runs.Run) Line {
	gaps := figures.InventoryGaps(run)
	if len(gaps) == 0 {
		return nil
	}
	label := "The count is partial."
	if !figures.ExposureOf(run).Known {
		label = "The list of dependencies is partial."
	}
	sentence := line(" ", Span{Text: label, Tone: Unknown}, " For ", code(gaps[0].Subject), ": ",
		strings.TrimSuffix(words.FirstLine(gaps[0].Reason), "."), ".")
	if len(gaps) > 1 {
		sentence = line(sentence, " The section on dependencies has ", words.Count(len(gaps)-1, "more cause"), ".")
	}
	return sentence
}

// dataSentence says where the advisories come from, and how recent they are.
func dataSentence(run *runs.Run) Line {
	if run.Lookup == nil || run.Lookup.Status != runs.Pass {
		return nil
	}
	sentence := line("Looked up in ", link(strings.Replace(run.Lookup.Source, "of 1 records", "of 1 record", 1), runs.LookupFile), ".")
	if len(run.Lookup.Databases) == 0 && run.Lookup.Digest != "" {
		return line(sentence, " The date of its data is not recorded.")
	}
	for _, d := range run.Lookup.Databases {
		if sentence = line(sentence, " The data for ", d.Ecosystem, " is of ", figures.DataDate(d), "."); d.Old {
			sentence = line(sentence, " ", Span{Text: "That " + figures.IsOld(figures.DataDate(d)) + ".", Tone: Unknown})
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
	lead := line("The run found ", link(words.Count(len(dependencies), "package"), run.Cite(runs.WorklistFile)),
		" that the repository depends on")
	if development := figures.CountIf(dependencies, func(item runs.Item) bool {
		return item.Scope == runs.ScopeDevelopment
	}); development > 0 {
		lead = line(lead, ", ", development, " of them only for development")
	}
	if lead = line(lead, "."); len(worklist.Items) > len(dependencies) {
		lead = line(lead, " It also has ", words.Count(len(worklist.Items)-len(dependencies), "package"),
			" of its own, for which no advisory is looked up.")
	}
	var versions []Line
	for _, item := range dependencies {
		if item.VersionFrom != "" {
			versions = append(versions,
				line(code(item.Package), " is judged at ", code(item.Version), ", from ", item.VersionFrom, "."))
		}
	}
	var unread, whole [][]Line
	for _, gap := range figures.InventoryGaps(run) {
		read, packages := Span{Text: "unknown", Tone: Unknown}, ""
		if i := slices.IndexFunc(worklist.Files, func(f runs.DependencyFile) bool {
			return f.Path == gap.Subject
		}); i >= 0 {
			read.Text, packages = cmp.Or(readWords[worklist.Files[i].Read], read.Text), fmt.Sprint(worklist.Files[i].Packages)
		}
		unread = append(unread, row(code(gap.Subject), read, packages, words.FirstLine(gap.Reason)))
	}
	for _, f := range worklist.Files {
		if f.Read == runs.ReadWhole {
			whole = append(whole, row(code(f.Path), f.Packages))
		}
	}
	return []Block{
		paragraph(lead), paragraph(dataSentence(run)), {List: versions},
		table(unread, "What makes the count partial", "Read", "Packages", "Cause"),
		fold(words.Count(len(whole), "dependency file")+" read whole", table(whole, "File", "Packages that it gave")),
	}
}

var readWords = map[string]string{runs.ReadInPart: "in part", runs.NotRead: "not read"}
