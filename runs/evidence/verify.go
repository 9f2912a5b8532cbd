package evidence

import (
	"crypto"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
)

// Verify checks every signature, subject and seal of a run as it is now. It
// needs no network. Only a key among trusted makes the result Trusted.
func Verify(run *runs.Run, trusted []crypto.PublicKey) runs.Verification {
	return Policy{}.With(trusted...).Verify(run)
}

// Verify is the function of that name, with the policy's signers as the trusted ones.
func (p Policy) Verify(run *runs.Run) runs.Verification {
	folder, err := run.Open()
	if err != nil {
		return runs.Verification{Trust: runs.EvidenceMissing, Problems: []runs.Problem{{File: ".", Match: runs.Absent, Detail: "cannot be opened"}}}
	}
	defer folder.Close()
	v := &verifier{run: run, folder: folder, policy: p, heads: map[string]string{}, faulted: map[string]bool{}, ours: looksOurs(run)}
	v.checkPruning()
	// A pruning that was killed has left some of its files. They are checked as subjects, and no further.
	kept := slices.DeleteFunc(slices.Clone(run.Files), func(file string) bool { return v.prunedDigest(file) != "" })
	v.checkSeals(kept)
	for _, dir := range packageStatementFolders(kept) {
		v.checkStatement(dir)
	}
	v.checkReviews()
	if v.ours || len(v.result.Statements) == 0 {
		if statement := v.checkStatement(runs.AttestFolder); knowsAllSubjects(statement) {
			v.checkCompleteness(statement)
			if !v.faulted[runs.CarriedFile] { // an edited one could name any run
				v.checkSource()
			}
		}
	}
	for _, damage := range run.Damage {
		if damage.File == "." { // the listing was cut short, so an added file could hide
			v.problem(damage.File, runs.Differing, damage.Detail)
		}
	}
	v.result.Trust = v.trust()
	v.result.Untrusted = !p.Empty() && (v.result.Source != nil && v.result.Source.Untrusted ||
		slices.ContainsFunc(v.result.Statements, func(s runs.SignedStatement) bool { return s.Valid && !s.TrustedKey }))
	v.result.Excerpt = !v.ours && v.result.Trust == runs.EvidenceMissing &&
		!slices.ContainsFunc(v.result.Statements, func(s runs.SignedStatement) bool { return !s.Valid })
	return v.result
}

type verifier struct {
	run     *runs.Run
	folder  *runs.Folder
	policy  Policy
	faulted map[string]bool   // the files that have a problem
	heads   map[string]string // recomputed seals, by folder and subject name
	ours    bool              // the run is in our format, so one statement must cover all of it
	result  runs.Verification
}

// problem notes the first thing found wrong with a file. Pages show the detail, so it quotes nothing from the file.
func (v *verifier) problem(file string, match runs.Match, detail string) {
	if !v.faulted[file] {
		v.faulted[file] = true
		v.result.Problems = append(v.result.Problems, runs.Problem{File: strings.ToValidUTF8(file, "\uFFFD"), Match: match, Detail: detail})
	}
}

// read returns a file that must be there, or notes why it cannot.
func (v *verifier) read(file string) ([]byte, runs.Match) {
	data, err := v.folder.Read(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		v.problem(file, runs.Absent, "is absent")
		return nil, runs.Absent
	case err != nil:
		v.problem(file, runs.Differing, "cannot be read: "+err.Error())
		return nil, runs.Differing
	}
	return data, runs.Matching
}

func packageStatementFolders(files []string) []string {
	var folders []string
	for _, file := range files {
		dir, name := path.Dir(file), path.Base(file)
		if strings.HasPrefix(dir, runs.AttestFolder+"/") && (name == runs.EnvelopeName || name == runs.StatementName || name == runs.BundleName) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (v *verifier) checkSeals(files []string) {
	for _, file := range files {
		dir := path.Dir(file)
		if !strings.HasPrefix(file, runs.AttestFolder+"/") && runs.AddendumOf(file) == "" || path.Base(dir) != runs.UDLMFolder.Name || path.Ext(file) != ".yaml" {
			continue
		}
		data, match := v.read(file)
		if match != runs.Matching {
			continue
		}
		records, err := udlm.Read(data)
		if errors.Is(err, udlm.ErrTooLarge) {
			v.problem(file, runs.Differing, "is "+err.Error())
		} else if err != nil { // the parser's words may quote the file, which nobody has vouched for
			v.problem(file, runs.Differing, "does not hold UDLM records")
		}
		for _, record := range records {
			seal := runs.Matching
			switch {
			case record.Integrity == nil:
				seal = runs.Absent
			case record.Integrity.Head != record.Recomputed:
				seal = runs.Differing
				v.problem(file, runs.Differing, "holds a record that does not match its seal")
			}
			v.heads[path.Dir(dir)+"/"+recordPrefix+record.Name()] = record.Recomputed
			v.result.Records = append(v.result.Records, runs.SealedRecord{
				File: file, Type: record.ResourceType, State: record.State, Handle: record.Handle, At: record.At, Fields: record.PlainFields(), Seal: seal,
			})
		}
	}
}

// checkCompleteness finds files that the run's statement does not list.
func (v *verifier) checkCompleteness(statement runs.SignedStatement) {
	listed := map[string]bool{}
	for _, added := range v.result.Statements {
		if len(added.Subjects) > 0 && addendumType(added.Folder) != "" {
			for _, name := range []string{runs.StatementName, runs.EnvelopeName, runs.BundleName} {
				listed[path.Join(added.Folder, name)] = true
			}
			for _, subject := range added.Subjects {
				listed[subject.Name] = listed[subject.Name] || runs.AddendumOf(subject.Name) == added.Folder
			}
		}
	}
	for _, subject := range statement.Subjects {
		listed[subject.Name] = true
	}
	for _, file := range evidenceFiles(v.run.Files) {
		if !listed[file] {
			v.problem(file, runs.Added, "was added after the run was signed")
		}
	}
}

func (v *verifier) trust() runs.Trust {
	problems := v.result.Problems
	switch {
	case slices.ContainsFunc(problems, func(p runs.Problem) bool { return p.Match != runs.Absent }):
		return runs.Broken
	case len(problems) > 0:
		return runs.EvidenceMissing
	case slices.ContainsFunc(v.result.Statements, func(s runs.SignedStatement) bool { return !s.TrustedKey }),
		v.result.Source != nil && v.result.Source.Trust != runs.Trusted:
		return runs.Intact
	}
	return runs.Trusted
}
