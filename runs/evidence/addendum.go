package evidence

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
)

// An addendum is a folder that is added to a signed run, under a statement of its own.
var addendumTypes = map[string]string{
	runs.PruneFolder:    "https://github.com/fleetproof/fleetproof/attestation/pruning/v1",
	runs.ProposeFolder:  "https://github.com/fleetproof/fleetproof/attestation/proposal/v1",
	runs.FeedbackFolder: "https://github.com/fleetproof/fleetproof/attestation/feedback/v1",
}

func addendumType(folder string) string {
	stage, _, _ := strings.Cut(folder, "/")
	return addendumTypes[stage]
}

// SignAddendum adds a folder with a record, and any UDLM records, to a signed run. It appears whole or not at all.
func (s *Signer) SignAddendum(run *runs.Run, file string, record any, sealed []udlm.Record) error {
	staged, folder := filepath.Join(run.Dir, "..", ".adding-"+run.Record.RunID), path.Dir(file)
	if err := os.RemoveAll(staged); err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	w, files := runs.Reopen(staged), []string{file, path.Join(folder, runs.PublicKeyName)}
	err := errors.Join(w.JSON(file, record), w.File(files[1], s.publicPEM))
	if len(sealed) > 0 {
		files = append(files, path.Join(folder, runs.UDLMFolder.Name, runs.TestEvidenceName))
		stream, encodeErr := udlm.Write(sealed)
		err = errors.Join(err, encodeErr, w.File(files[2], stream))
	}
	if err != nil {
		return err
	}
	subjects, err := fileSubjects(staged, files)
	if err != nil {
		return err
	}
	// Signing the run's statement too keeps the folder from being moved to another run.
	subjects = append(subjects, subject(runStatement, StatementDigest(run)))
	for _, r := range sealed {
		subjects = append(subjects, subject(recordPrefix+r.Name(), r.Integrity.Head))
	}
	predicate, err := json.Marshal(map[string]string{"run_id": run.Record.RunID, "signer": s.kind, "at": time.Now().UTC().Format(time.RFC3339)})
	if err != nil {
		return err
	}
	if err := s.sign(w, folder, addendumType(folder), predicate, subjects); err != nil {
		return err
	}
	target := filepath.Join(run.Dir, folder)
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.Rename(filepath.Join(staged, folder), target))
}

// checkReviews verifies the folders of proposals and feedback.
func (v *verifier) checkReviews() {
	last := "" // the files are sorted
	for _, file := range v.run.Files {
		if folder := runs.AddendumOf(file); v.ours && folder != "" && folder != runs.PruneFolder && folder != last {
			last = folder
			v.checkStatement(folder)
		}
	}
}
