package evidence_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
)

// runOfSize signs a run whose statement has to cover so many files. They include run.json and the key.
func runOfSize(t *testing.T, files int) (*runs.Writer, *evidence.Signer) {
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "signing.key"))
	must(t, err)
	w, err := runs.Create(t.TempDir(), runs.Record{Format: runs.Format, Repository: "shop", RunID: "abc", Status: runs.Finished, Started: time.Now()})
	must(t, err, os.MkdirAll(filepath.Join(w.Dir(), "analyze/p"), 0o755))
	for i := range files - 2 {
		must(t, os.WriteFile(filepath.Join(w.Dir(), numbered(i)), fmt.Append(nil, i), 0o600))
	}
	must(t, signer.SignRun(w))
	return w, signer
}

func numbered(i int) string { return fmt.Sprintf("analyze/p/%04d.json", i) }

// addLargeFeedback adds an addendum with more sealed records than a statement has room for.
func addLargeFeedback(t *testing.T, w *runs.Writer, signer *evidence.Signer) {
	records := make([]udlm.Record, 1100)
	for i := range records {
		records[i] = udlm.Record{State: "Realized", Handle: fmt.Sprint("test-", i)}
		must(t, records[i].Seal(nil))
	}
	must(t, signer.SignAddendum(runs.Examine(w.Dir()), runs.AcceptanceFile.In(runs.ToRepository), runs.Acceptance{}, records))
}

func TestOnlyARunTooLargeForCosignGetsAListOfSubjects(t *testing.T) {
	for files, listed := range map[int]bool{1024: false, 1025: true} {
		w, _ := runOfSize(t, files)
		var statement struct{ Subject []struct{ Name string } }
		data, err := os.ReadFile(filepath.Join(w.Dir(), "attest", runs.StatementName))
		must(t, err, json.Unmarshal(data, &statement))
		has, v := runs.Examine(w.Dir()).Has("attest/"+runs.SubjectsName), verify(t, w.Dir())
		if len(statement.Subject) != 1024 || statement.Subject[0].Name != runs.RecordFile || has != listed || v.Trust != runs.Intact {
			t.Errorf("%d files: %d subjects, a list: %v, %s %v", files, len(statement.Subject), has, v.Trust, v.Problems)
		}
	}
}

func TestALargeRunIsCheckedAsFullyAsASmallOne(t *testing.T) {
	if testing.Short() {
		t.Skip("it verifies a thousand files many times")
	}
	w, signer := runOfSize(t, 1100)
	addLargeFeedback(t, w, signer)
	late, list := numbered(1090), "attest/"+runs.SubjectsName
	for _, c := range []struct {
		file, content string // without content, it is removed
		want          runs.Trust
	}{
		{late, "edited", runs.Broken}, {late, "", runs.EvidenceMissing}, {"analyze/p/added.json", "{}", runs.Broken},
		{list, "{}", runs.Broken}, {list, "", runs.EvidenceMissing}, {"feedback/repository/" + runs.SubjectsName, "{}", runs.Broken},
	} {
		file := filepath.Join(w.Dir(), c.file)
		original, absent := os.ReadFile(file)
		if must(t, w.File(c.file, []byte(c.content))); c.content == "" {
			must(t, os.Remove(file))
		}
		if v := verify(t, w.Dir()); v.Trust != c.want || len(v.Problems) != 1 || v.Problems[0].File != c.file {
			t.Errorf("%+v: %s, with %d problems", c, v.Trust, len(v.Problems))
		}
		if must(t, w.File(c.file, original)); absent != nil {
			must(t, os.Remove(file))
		}
	}
	pruned := runs.Pruned{Files: map[string]string{late: runs.Digest([]byte("1090"))}}
	must(t, signer.SignPruning(runs.Examine(w.Dir()), pruned), os.Remove(filepath.Join(w.Dir(), late)))
	if v := verify(t, w.Dir()); v.Trust != runs.Intact || !v.Pruned {
		t.Errorf("after pruning: %s %v", v.Trust, v.Problems)
	}
}

func TestAnOversizedRecordIsRefusedByItsLimit(t *testing.T) {
	const file = "attest/p/udlm/job.yaml"
	dir := signedRun(t)
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755), os.WriteFile(filepath.Join(dir, file), make([]byte, 257<<10), 0o600))
	if problems := fmt.Sprint(verify(t, dir).Problems); !strings.Contains(problems, "limit of 256 KiB") {
		t.Errorf("the problems do not name the limit: %s", problems)
	}
}
