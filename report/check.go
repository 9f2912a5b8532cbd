package report

import (
	"time"

	"github.com/fleetproof/fleetproof/report/internal/check"
	"github.com/fleetproof/fleetproof/report/internal/sarif"
	"github.com/fleetproof/fleetproof/runs"
)

// A Check is what a change brings, as a comment and in the formats that mark its lines.
type Check = check.Report

// A CheckGate is the kinds of problem that fail a check.
type CheckGate = check.Gate

// ParseCheckGate reads lists such as "advisory:high,access".
func ParseCheckGate(lists []string) (CheckGate, error) { return check.ParseGate(lists) }

// CheckOf judges the run of a check, under the decisions that hold at some time.
func CheckOf(run *runs.Run, decisions []Decision, gate CheckGate, now time.Time) Check {
	return check.Of(run, decisions, gate, now)
}

// A SARIFResult is one result in a log of SARIF 2.1.0.
type SARIFResult = sarif.Result

// SARIF is a log of some results. With a problem, it says that they are not all.
func SARIF(results []SARIFResult, problem string) ([]byte, error) {
	log := sarif.New(problem)
	for _, result := range results {
		log.Add(result)
	}
	return log.JSON()
}
