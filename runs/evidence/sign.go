package evidence

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	testresult "github.com/in-toto/attestation/go/predicates/test_result/v0"
	intoto "github.com/in-toto/attestation/go/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
)

const (
	testResultType = "https://in-toto.io/attestation/test-result/v0.1"
	runType        = "https://github.com/fleetproof/fleetproof/attestation/run/v1"
	recordPrefix   = "udlm:"
)

// TestClaim is what a package's statement says about its generated tests.
type TestClaim struct {
	Result                 string
	Passed, Warned, Failed []string
	Files                  []string // subjects, by their path in the run folder
	Records                []udlm.Record
}

// SignPackage writes the test-result statement of one package.
func (s *Signer) SignPackage(w *runs.Writer, p *runs.Package, claim TestClaim) error {
	subjects, err := fileSubjects(w.Dir(), claim.Files)
	if err != nil {
		return err
	}
	for _, record := range claim.Records {
		subjects = append(subjects, subject(recordPrefix+record.Name(), record.Integrity.Head))
	}
	configuration, err := fileSubjects(w.Dir(), []string{p.Path(runs.ManifestFile)})
	if err != nil {
		return err
	}
	// The format is signed, so that removing the run's statement cannot pass it off as another harness's folder.
	configuration[0].Name = runs.Format
	predicate, err := protojson.Marshal(&testresult.TestResult{
		Result: claim.Result, Configuration: configuration, Url: p.Path(runs.PacketTextFile),
		PassedTests: claim.Passed, WarnedTests: claim.Warned, FailedTests: claim.Failed,
	})
	if err != nil {
		return err
	}
	folder := path.Dir(p.Path(runs.ProvenanceFile))
	if err := w.File(path.Join(folder, runs.PublicKeyName), s.publicPEM); err != nil {
		return err
	}
	return s.sign(w, folder, testResultType, predicate, subjects)
}

type runPredicate struct {
	Format     string      `json:"format"`
	RunID      string      `json:"run_id"`
	Repository string      `json:"repository"`
	Commit     string      `json:"commit"`
	Mode       string      `json:"mode"`
	Seed       string      `json:"seed"`
	Status     runs.Status `json:"status"`
	Signer     string      `json:"signer"`
	Packages   []string    `json:"packages"`
	Started    time.Time   `json:"started"`
	Finished   time.Time   `json:"finished"`
}

// SignRun writes the statement over every evidence file that the folder now holds.
// After it, only derived files may be written.
func (s *Signer) SignRun(w *runs.Writer) error {
	if err := w.File(path.Join(runs.AttestFolder, runs.PublicKeyName), s.publicPEM); err != nil {
		return err
	}
	run, err := runs.Load(w.Dir())
	if err != nil {
		return err
	}
	record := run.Record
	facts := runPredicate{
		Format: record.Format, RunID: record.RunID, Repository: record.Repository, Commit: record.Head, Mode: record.Mode,
		Seed: record.Seed, Status: record.Status, Signer: s.kind, Packages: []string{}, Started: record.Started, Finished: record.Finished,
	}
	for _, p := range run.Packages {
		facts.Packages = append(facts.Packages, p.Package)
	}
	predicate, err := json.Marshal(facts)
	if err != nil {
		return err
	}
	// An earlier try at signing may have left its list.
	files := slices.DeleteFunc(evidenceFiles(run.Files), func(file string) bool { return file == path.Join(runs.AttestFolder, runs.SubjectsName) })
	// The records of the whole run come first, so that they stay in the statement itself however large the run is.
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	subjects, err := fileSubjects(w.Dir(), files)
	if err != nil {
		return err
	}
	return s.sign(w, runs.AttestFolder, runType, predicate, subjects)
}

// evidenceFiles leaves out what is derived, and the files that carry the run's own signature.
func evidenceFiles(files []string) []string {
	var evidence []string
	for _, file := range files {
		folder, name := path.Split(file)
		carrier := folder == runs.AttestFolder+"/" && (name == runs.StatementName || name == runs.EnvelopeName || name == runs.BundleName)
		if !carrier && !runs.Derived(file) {
			evidence = append(evidence, file)
		}
	}
	return evidence
}

func (s *Signer) sign(w *runs.Writer, folder, predicateType string, predicate []byte, subjects []*intoto.ResourceDescriptor) error {
	subjects, err := spill(w, folder, subjects)
	if err != nil {
		return err
	}
	statement := &intoto.Statement{Type: intoto.StatementTypeUri, Subject: subjects, PredicateType: predicateType, Predicate: &structpb.Struct{}}
	if err := errors.Join(protojson.Unmarshal(predicate, statement.GetPredicate()), statement.Validate()); err != nil {
		return fmt.Errorf("building the statement for %s: %w", folder, err)
	}
	payload, err := sigstore.Canonical(statement)
	if err != nil {
		return err
	}
	signWith := sigstore.Sign
	if s.keyless != nil {
		signWith = s.keyless.sign
	}
	signed, err := signWith(s.key, payload)
	if err != nil {
		return fmt.Errorf("signing %s: %w", folder, err)
	}
	files, err := carriers(signed, s.KeyID())
	if err != nil {
		return err
	}
	// The envelope goes last: readers take it as the sign that the run is complete.
	for _, name := range []string{runs.StatementName, runs.BundleName, runs.EnvelopeName} {
		if err := w.File(path.Join(folder, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}

// carriers returns the exact bytes of the files that carry a signature.
func carriers(signed sigstore.Signed, keyID string) (map[string][]byte, error) {
	envelope, envelopeErr := signed.Envelope(keyID)
	bundle, bundleErr := signed.Bundle(keyID)
	return map[string][]byte{runs.StatementName: signed.Payload, runs.EnvelopeName: envelope, runs.BundleName: bundle},
		errors.Join(envelopeErr, bundleErr)
}

func fileSubjects(dir string, files []string) ([]*intoto.ResourceDescriptor, error) {
	folder, err := runs.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	var subjects []*intoto.ResourceDescriptor
	for _, file := range files {
		data, err := folder.Read(file)
		if err != nil {
			return nil, fmt.Errorf("signing %s: %w", file, err)
		}
		subjects = append(subjects, subject(file, runs.Digest(data)))
	}
	return subjects, nil
}

func subject(name, digest string) *intoto.ResourceDescriptor {
	algorithm, value, _ := strings.Cut(digest, ":")
	return &intoto.ResourceDescriptor{Name: name, Digest: map[string]string{algorithm: value}}
}
