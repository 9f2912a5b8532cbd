// Command interpreter is Toy's toolchain. It answers the lang.Request in the file that it is given.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/driver"
	"github.com/fleetproof/fleetproof/batch/harness/internal/toy/lang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/value"
)

func main() {
	var request lang.Request
	content, err := os.ReadFile(os.Args[1])
	if err := errors.Join(err, json.Unmarshal(content, &request)); err != nil {
		log.Fatal(err)
	}
	program := lang.Parse(request.Source)
	switched := map[int]lang.Program{0: program, adapter.ForcedFailure: nil}
	for id, mutant := range program.Mutants() {
		switched[id] = program.With(mutant)
	}
	response := lang.Response{Verdicts: make([][]lang.Verdict, len(request.Trials))}
	for _, job := range request.Jobs {
		response.Outcomes = append(response.Outcomes, driver.Outcome{Reports: examine(switched, job)})
	}
	for i, trial := range request.Trials {
		for _, check := range trial.Checks {
			response.Verdicts[i] = append(response.Verdicts[i], check.Run(switched[trial.Switch]))
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(response); err != nil {
		log.Fatal(err)
	}
}

func examine(switched map[int]lang.Program, job driver.Job) (reports []driver.Report) {
	for i, args := range job.Cases {
		call := lang.Write(job.Symbol, args)
		original := switched[0].Call(call)
		report := driver.Report{Case: i, Ending: original.Ending, Results: []value.Value{value.Of(original.Result)}}
		features, mutants := slices.Compact(slices.Sorted(slices.Values(original.Lines))), job.Mutants
		if original.Ending != driver.Returned {
			report.Message, features, mutants = string(original.Ending), []int{-features[len(features)-1]}, nil
		} else if job.RequiredKills != nil {
			mutants = job.RequiredKills[i]
		}
		for _, id := range mutants {
			if e := switched[id].Call(call); e.Ending != driver.OutOfStep && e.Result != original.Result {
				report.Kills = append(report.Kills, id)
			}
		}
		if job.Mode == driver.Explore {
			report.Features = slices.DeleteFunc(features, func(f int) bool { return slices.Contains(job.Seen, f) })
			job.Seen = append(job.Seen, report.Features...)
			job.Mutants = slices.DeleteFunc(job.Mutants, func(id int) bool { return slices.Contains(report.Kills, id) })
		}
		if job.Mode != driver.Explore || len(report.Features)+len(report.Kills) > 0 {
			reports = append(reports, report)
		}
	}
	return reports
}
