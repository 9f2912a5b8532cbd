package evidence

import (
	"path"

	"github.com/fleetproof/fleetproof/runs"
)

var runStatement = path.Join(runs.AttestFolder, runs.StatementName)

// StatementDigest identifies a signed run, and through its subjects all of its evidence. It is empty for any other.
func StatementDigest(run *runs.Run) string {
	for _, content := range run.Contents([]string{runStatement}) {
		return runs.Digest(content)
	}
	return ""
}

// SignPruning adds the signed record of what is about to be removed. It appears whole or not at all.
func (s *Signer) SignPruning(run *runs.Run, record runs.Pruned) error {
	record.Statement = StatementDigest(run)
	return s.SignAddendum(run, runs.PrunedFile, record, nil)
}

// checkPruning decides whether the record of pruning may excuse absent files.
func (v *verifier) checkPruning() {
	if !v.run.Has(runs.PrunedFile) {
		return
	}
	statement := v.checkStatement(runs.PruneFolder)
	signed := statement.Valid && len(statement.Subjects) > 0 && statement.Subjects[0] == runs.Subject{Name: runs.PrunedFile, Match: runs.Matching}
	if v.result.Pruned = signed && v.run.Pruned != nil && v.run.Pruned.Statement == StatementDigest(v.run); !v.result.Pruned {
		v.problem(runs.PrunedFile, runs.Differing, "is not a signed record of this run's pruning")
	}
}

// prunedDigest is empty for a file that no signed record says was removed.
func (v *verifier) prunedDigest(file string) string {
	if !v.result.Pruned {
		return ""
	}
	return v.run.Pruned.Files[file]
}

// checkSource verifies the run that a quiet night carries. What is wrong with that run is wrong with this one.
func (v *verifier) checkSource() { v.checkSourceWith(v.policy.Verify) }

func (v *verifier) checkSourceWith(verify func(*runs.Run) runs.Verification) {
	switch carried, source := v.run.Carried, v.run.Source; {
	case carried == nil:
	case source == nil:
		v.problem(runs.CarriedFile, runs.Absent, "names the run "+carried.Folder+", which is absent from beside this one")
	case StatementDigest(source) != carried.Statement:
		v.problem(runs.CarriedFile, runs.Differing, "names another statement than that of the run "+carried.Folder)
	default:
		v.result.Source = new(verify(source))
		for _, problem := range v.result.Source.Problems {
			v.problem(v.run.Cite(problem.File), problem.Match, problem.Detail)
		}
	}
}
