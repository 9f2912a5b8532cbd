package review

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
)

// A bundle is what a run offers to one destination.
type bundle struct {
	runs.Offer
	packages []*runs.Package
	files    map[string][]byte
}

// Offers reports whether a run has tests for a destination.
func Offers(run *runs.Run, destination string) bool { return len(packagesFor(run, destination)) > 0 }

func packagesFor(run *runs.Run, destination string) []*runs.Package {
	return slices.DeleteFunc(slices.Clone(run.Packages), func(p *runs.Package) bool {
		_, patch := p.Requested()
		return patch == nil || p.FirstParty() != (destination == runs.ToRepository)
	})
}

// bundleOf leaves out a package if one of its files exists, since a patch only adds.
func bundleOf(run *runs.Run, destination string, exists func(file string) bool) (bundle, error) {
	b := bundle{files: map[string][]byte{}}
	for _, p := range packagesFor(run, destination) {
		within := ""
		if destination == runs.ToOverlay {
			within = path.Join(run.Record.Repository, p.Package, p.Version)
		}
		requested, patch := p.Requested()
		files, err := filesOf(patch, within)
		if err != nil {
			return b, err
		} else if slices.ContainsFunc(slices.Collect(maps.Keys(files)), exists) {
			continue
		}
		maps.Copy(b.files, files)
		b.packages, b.Kills = append(b.packages, p), append(b.Kills, killsOf(p, requested)...)
		intents := intentsOf(run, p)
		for i, name := range p.Accepted() {
			if !slices.Contains(requested, name) {
				continue
			}
			result := *p.Result(name)
			test := runs.OfferedTest{Rejection: p.Rejection(result), Maker: p.MakerOf(result), Name: name, File: path.Join(within, result.File), TestID: p.Provenance.Records[i].TestID}
			test.Digest, test.IntentID, test.IntentHead = declarations(string(files[test.File]))[nativeName(name)], intents[test.TestID].RecordUUID, intents[test.TestID].Recomputed
			b.Tests = append(b.Tests, test)
		}
	}
	b.Files, b.Kills = slices.Sorted(maps.Keys(b.files)), slices.Compact(slices.Sorted(slices.Values(b.Kills)))
	return b, nil
}

func filesOf(patch []byte, within string) (map[string][]byte, error) {
	diffs, _, err := gitdiff.Parse(bytes.NewReader(patch))
	files := map[string][]byte{}
	for _, diff := range diffs {
		var content bytes.Buffer
		err = errors.Join(err, gitdiff.Apply(&content, bytes.NewReader(nil), diff))
		files[path.Join(within, diff.NewName)] = content.Bytes()
	}
	return files, err
}

// killsOf names the edits that one of some tests notices, and the repository's own suite is not known to.
func killsOf(p *runs.Package, tests []string) (kills []string) {
	for _, m := range p.Mutation.Mutants {
		if m.BaselineStatus != runs.Killed && slices.ContainsFunc(m.KilledBy, func(test string) bool { return slices.Contains(tests, test) }) {
			edit := fmt.Appendf(nil, "%q", []string{p.Package, m.File, m.Function, strings.TrimSpace(m.Before), strings.TrimSpace(m.After)})
			kills = append(kills, fmt.Sprintf("%.6x", sha256.Sum256(edit)))
		}
	}
	return kills
}

// intentsOf returns the UDLM records of a package's tests, by their ids.
func intentsOf(run *runs.Run, p *runs.Package) map[string]udlm.Record {
	intents := map[string]udlm.Record{}
	for _, stream := range run.Contents([]string{path.Join(p.Path(runs.UDLMFolder), runs.TestEvidenceName)}) {
		records, _ := udlm.Read(stream) // the run has verified
		for _, record := range records {
			intents[record.PlainFields()["test_id"]] = record
		}
	}
	return intents
}
