// Package attest writes provenance for each accepted test, states the run's
// facts as sealed UDLM records, and signs a statement for each tested package.
package attest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// Run attests every package in scope.
func Run(env *stage.Env, signer *evidence.Signer) error {
	for _, p := range env.Run.Packages {
		if err := attest(env, signer, p); err != nil {
			return fmt.Errorf("%s: %w", p.Package, err)
		}
	}
	return nil
}

func attest(env *stage.Env, signer *evidence.Signer, p *runs.Package) error {
	provenance, err := provenanceOf(env.Run.Record, p)
	if err != nil {
		return err
	}
	records, err := writeRecords(env, p, provenance)
	// Most dependencies have no tests to make a claim about; the run's own statement covers its records.
	if err != nil || p.Results == nil {
		return err
	}
	claim := Claim(p)
	claim.Records, claim.Files = records, []string{p.Path(runs.ProvenanceFile)}
	if p.Patch != nil {
		claim.Files = append(claim.Files, p.Path(runs.PatchFile))
	}
	if err := env.JSON(p.Path(runs.ProvenanceFile), provenance); err != nil {
		return err
	}
	return errors.Join(signer.SignPackage(env.Writer, p, claim), env.JSON(p.Path(runs.AttestationFile), runs.Attestation{
		Package: p.Package, Result: claim.Result, KeyID: signer.KeyID(), Signer: signer.Kind(), Records: len(provenance.Records), Generated: stage.Now(),
	}))
}

// Claim is PASSED only if there were tests and all of them passed.
func Claim(p *runs.Package) evidence.TestClaim {
	var claim evidence.TestClaim
	for _, test := range p.Results.Tests {
		switch test.State() {
		case runs.TestCandidate:
			claim.Passed = append(claim.Passed, test.Name)
		case runs.TestFails, runs.TestDidNotCompile:
			claim.Failed = append(claim.Failed, test.Name)
		default:
			claim.Warned = append(claim.Warned, test.Name)
		}
	}
	switch {
	case len(claim.Failed) > 0:
		claim.Result = runs.StatementFailed
	case len(claim.Warned) > 0 || len(claim.Passed) == 0:
		claim.Result = runs.StatementWarned
	default:
		claim.Result = runs.StatementPassed
	}
	return claim
}

func provenanceOf(record runs.Record, p *runs.Package) (runs.Provenance, error) {
	provenance := runs.Provenance{Package: p.Package, Records: []runs.ProvenanceRecord{}}
	files, _, err := gitdiff.Parse(bytes.NewReader(p.Patch))
	if err != nil {
		return provenance, err
	}
	for _, name := range p.Accepted() {
		result, kills := p.Result(name), p.Mutation.PerTest[name]
		i := slices.IndexFunc(files, func(file *gitdiff.File) bool { return file.NewName == result.File })
		if i < 0 {
			return provenance, fmt.Errorf("%s was accepted and is not in the patch", name)
		}
		// The digest is of the file that the patch creates, which is what a repository will hold.
		var content bytes.Buffer
		if err := gitdiff.Apply(&content, bytes.NewReader(nil), files[i]); err != nil {
			return provenance, err
		}
		digest := runs.Digest(content.Bytes())
		provenance.Records = append(provenance.Records, runs.ProvenanceRecord{
			TestID: fmt.Sprintf("%s::%s::%.12s", p.Package, name, strings.TrimPrefix(digest, "sha256:")), Category: result.Category,
			File: result.File, FileDigest: digest, Target: runs.ProvenanceTarget{PURL: p.PURL, Symbols: kills.Exercised},
			Run: runs.ProvenanceRun{
				RunID: record.RunID, Seed: record.Seed, Generator: p.MakerOf(*result).String(),
				Sandbox: p.Results.Target.Class, ImageDigest: p.Results.Target.ImageDigest, Tools: record.Tools,
			},
			Validation: runs.Validation{FlakeRuns: 2, Killed: len(kills.Killed), UniqueKilled: len(kills.Unique)},
		})
	}
	return provenance, nil
}
