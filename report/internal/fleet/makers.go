package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/report/internal/words"
	"github.com/fleetproof/fleetproof/runs"
)

// libraryTests stands for the maker of proofs that no generator wrote.
var libraryTests = runs.Maker{Generator: "the libraries' own tests"}

// makersOf sums up a run's own work. A kill counts for the built-in generator first, since a model gets only what that
// leaves.
func makersOf(run *runs.Run) []runs.MakerFigures {
	if run.Pruned != nil {
		return run.Pruned.Figures.Makers
	}
	var all []runs.MakerFigures
	of := func(maker runs.Maker) *runs.MakerFigures {
		if i := slices.IndexFunc(all, func(f runs.MakerFigures) bool { return f.Maker == maker }); i >= 0 {
			return &all[i]
		}
		all = append(all, runs.MakerFigures{Maker: maker})
		return &all[len(all)-1]
	}
	model, builtIn := cmp.Or(run.Record.Args.Model, &runs.Model{}), runs.Maker{Generator: "built-in"}
	spend := cmp.Or(run.Selfcheck, &runs.Selfcheck{}).Spend
	for _, p := range run.Packages {
		spend.Add(cmp.Or(p.ModelWork, &runs.ModelWork{}).Spend)
		if p.Manifest == nil || p.Mutation == nil || run.Record.Format != runs.Format {
			continue
		}
		builtIn = p.MakerOf(runs.TestResult{})
		makerOf := func(test string) runs.Maker { return p.MakerOf(*cmp.Or(p.Result(test), &runs.TestResult{})) }
		for _, test := range p.Accepted() {
			of(makerOf(test)).Offered++
		}
		for _, mutant := range p.Mutation.Mutants {
			if len(mutant.KilledBy) > 0 {
				of(makerOf(mutant.KilledBy[0])).Kills++
			}
		}
	}
	for _, p := range run.Packages {
		for _, attempt := range cmp.Or(p.Proofs, &runs.Proofs{}).Attempts {
			switch i := slices.IndexFunc(attempt.Tests, runs.ProofTest.Cited); {
			case i < 0:
			case attempt.Tests[i].Kind == runs.KindModelTest:
				of(model.Maker()).Proofs++
			case attempt.RunID != run.Record.RunID: // it came from the cache, and was counted where it was made
			case attempt.Tests[i].Reproducer != "":
				of(builtIn).Proofs++
			default:
				of(libraryTests).Proofs++
			}
		}
	}
	if spend.Calls > 0 {
		figures := of(model.Maker())
		figures.Spend, figures.Cost = spend,
			(float64(spend.PromptTokens)*model.PromptPrice+float64(spend.AnswerTokens)*model.AnswerPrice)/1e6
	}
	return all
}

// A Judgement is the decisions on one maker's tests in one request.
type Judgement struct {
	runs.Maker
	Date   string
	Counts runs.DecisionCounts
}

func judgementsOf(run *runs.Run) (all []Judgement) {
	for _, review := range run.Reviews {
		for _, d := range cmp.Or(review.Acceptance, &runs.Acceptance{}).Decisions {
			date := review.Acceptance.Decided.UTC().Format(time.DateOnly)
			if last := len(all) - 1; last < 0 || all[last].Maker != d.Maker || all[last].Date != date {
				all = append(all, Judgement{Maker: d.Maker, Date: date})
			}
			all[len(all)-1].Counts.Add(d.Decision)
		}
	}
	return all
}

func sumOf(a, b runs.DecisionCounts) runs.DecisionCounts {
	return runs.DecisionCounts{Accepted: a.Accepted + b.Accepted, Edited: a.Edited + b.Edited, Rejected: a.Rejected +
		b.Rejected}
}

// makerBlocks compares the makers over all runs whose evidence holds, and shows what people made of their tests.
func (e Estate) makerBlocks() []Block {
	type total struct {
		runs.MakerFigures
		runs    int
		decided runs.DecisionCounts
	}
	totals, byDate := map[runs.Maker]total{}, map[string]runs.DecisionCounts{}
	var all []*sighting
	for _, m := range e.members {
		all = append(all, m.runs...)
	}
	for _, d := range all {
		if !d.Verifies() {
			continue
		}
		for _, f := range d.Makers {
			t := totals[f.Maker]
			t.Spend.Add(f.Spend)
			t.runs, t.Offered, t.Kills, t.Proofs, t.Cost = t.runs+1, t.Offered+f.Offered, t.Kills+f.Kills, t.Proofs+f.Proofs,
				t.Cost+f.Cost
			totals[f.Maker] = t
		}
		for _, j := range d.Judgements {
			t := totals[j.Maker]
			t.decided, byDate[j.Date] = sumOf(t.decided, j.Counts), sumOf(byDate[j.Date], j.Counts)
			totals[j.Maker] = t
		}
	}
	var rows [][]Line
	for _, maker := range slices.SortedFunc(maps.Keys(totals), func(a, b runs.Maker) int {
		return strings.Compare(a.String(), b.String())
	}) {
		t, acceptance, cost := totals[maker], "", ""
		if landed := t.decided.Accepted + t.decided.Edited; landed+t.decided.Rejected > 0 {
			acceptance = words.Percent(landed, landed+t.decided.Rejected) + " (" + Decided(t.decided) + ")"
		}
		if t.Spend.Calls > 0 {
			cost = words.Count(t.Spend.Calls, "call") + ", " + words.Count(t.Spend.PromptTokens+t.Spend.AnswerTokens, "token")
		}
		if t.Cost > 0 {
			cost += fmt.Sprintf(", %.2f at your prices", t.Cost)
		}
		rows = append(rows, row(maker.Generator, code(maker.Model), code(maker.Prompts), t.runs, t.Offered, t.Kills,
			t.Proofs, acceptance, cost))
	}
	if len(rows) == 0 {
		return nil
	}
	blocks := []Block{
		paragraph("Sums over all runs that did work of their own. A model gets only what the built-in generator leaves, " +
			"so its kills and proofs come on top."),
		table(rows, "Generator", "Model", "Prompt set", "Runs", "Tests offered", "Kills", "Proofs", "Merged", "Cost"),
	}
	if len(byDate) == 0 {
		return blocks
	}
	legend := []Span{{Text: runs.Accepted, Tone: Good}, {Text: runs.Edited, Tone: Neutral},
		{Text: runs.Rejected, Tone: Bad}}
	return append(blocks, charts(e.Trend(), plot{title: "Proposed tests, by the day of their decision", legend: legend, values: func(d Day) []int {
		return []int{byDate[d.Date].Accepted, byDate[d.Date].Edited, byDate[d.Date].Rejected}
	}})...)
}

// Decided puts counts of decisions in words.
func Decided(c runs.DecisionCounts) string {
	return fmt.Sprintf("%d accepted, %d edited, %d rejected", c.Accepted, c.Edited, c.Rejected)
}
