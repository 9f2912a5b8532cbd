package evidence_test

import (
	"bytes"
	"crypto"
	"crypto/elliptic"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func must(t fataler, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func signedRun(t testing.TB) string {
	t.Helper()
	signer, err := evidence.OpenSigner(filepath.Join(t.TempDir(), "signing.key"))
	must(t, err)
	w, err := runs.Create(t.TempDir(), runs.Record{Format: runs.Format, Repository: "shop", RunID: "abc", Status: runs.Finished, Started: time.Now()})
	must(t, err)
	p := &runs.Package{Item: runs.Item{Package: "example.com/shop", Folder: "example.com/shop"}}
	// HTML characters and a time are what a careless serialiser would change.
	record := udlm.Record{State: "Intent", Handle: "a<b>&c", At: "2026-01-02T03:04:05Z"}
	must(t, record.Seal(nil))
	stream, err := udlm.Write([]udlm.Record{record})
	must(t, err,
		w.JSON(runs.WorklistFile, runs.Worklist{Items: []runs.Item{p.Item}}), w.JSON(p.Path(runs.ManifestFile), runs.Manifest{}),
		w.File(p.Path(runs.PatchFile), []byte("a patch\n")), w.File(p.Path(runs.UDLMFolder)+"/test-evidence.yaml", stream),
		signer.SignPackage(w, p, evidence.TestClaim{Result: runs.StatementPassed, Files: []string{p.Path(runs.PatchFile)}, Records: []udlm.Record{record}}),
		signer.SignRun(w), w.File(runs.StoryFile, []byte("derived")))
	return w.Dir()
}

func verify(t fataler, dir string, trusted ...crypto.PublicKey) runs.Verification {
	t.Helper()
	run, err := runs.Load(dir)
	must(t, err)
	return evidence.Verify(run, trusted)
}

func evidenceFiles(t testing.TB, dir string) []string {
	run, err := runs.Load(dir)
	must(t, err)
	return slices.DeleteFunc(run.Files, runs.Derived)
}

func names(v runs.Verification, file string) bool {
	return slices.ContainsFunc(v.Problems, func(p runs.Problem) bool { return p.File == file || strings.Contains(p.Detail, file) })
}

func TestOnlyAConfiguredKeyIsTrusted(t *testing.T) {
	dir := signedRun(t)
	keys, err := evidence.ReadPublicKeys([]string{filepath.Join(dir, "attest/signer.pub.pem"), filepath.Join(signedRun(t), "attest/signer.pub.pem")})
	must(t, err)
	for _, c := range []struct {
		keys []crypto.PublicKey
		want runs.Trust
	}{{nil, runs.Intact}, {keys[1:], runs.Intact}, {keys, runs.Trusted}} {
		if got := verify(t, dir, c.keys...); got.Trust != c.want {
			t.Errorf("with %d keys: %s %v, want %s", len(c.keys), got.Trust, got.Problems, c.want)
		}
	}
}

func TestAnyChangedByteNamesItsFile(t *testing.T) {
	dir := signedRun(t)
	for _, file := range evidenceFiles(t, dir) {
		t.Run(file, func(t *testing.T) {
			path := filepath.Join(dir, file)
			original, err := os.ReadFile(path)
			must(t, err)
			seedtest.Check(t, func(t *rapid.T) {
				changed := slices.Clone(original)
				changed[rapid.IntRange(0, len(changed)-1).Draw(t, "offset")] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
				must(t, os.WriteFile(path, changed, 0o600))
				defer func() { must(t, os.WriteFile(path, original, 0o600)) }()
				if v := verify(t, dir); v.Trust != runs.Broken || !names(v, file) {
					t.Fatalf("%s: %+v", v.Trust, v.Problems)
				}
			})
		})
	}
}

func TestRemovedAndAddedFilesAreNamed(t *testing.T) {
	dir := signedRun(t)
	aside := filepath.Join(t.TempDir(), "aside")
	for _, file := range evidenceFiles(t, dir) {
		must(t, os.Rename(filepath.Join(dir, file), aside))
		if v := verify(t, dir); v.Trust != runs.EvidenceMissing || !names(v, file) {
			t.Errorf("without %s: %s %+v", file, v.Trust, v.Problems)
		}
		must(t, os.Rename(aside, filepath.Join(dir, file)))
	}
	for _, file := range []string{"extra.json", "intake/.hidden", "attest/extra", "packet/example.com/shop/README.md"} {
		must(t, os.WriteFile(filepath.Join(dir, file), nil, 0o600))
		if v := verify(t, dir); v.Trust != runs.Broken || !names(v, file) {
			t.Errorf("with %s: %s %+v", file, v.Trust, v.Problems)
		}
		must(t, os.Remove(filepath.Join(dir, file)))
	}
}

func TestARunCannotPassAsAnotherHarnesssByLosingItsStatement(t *testing.T) {
	dir := signedRun(t)
	for _, file := range []string{runs.RecordFile, "attest/" + runs.StatementName, "attest/" + runs.EnvelopeName, "attest/" + runs.BundleName} {
		must(t, os.Remove(filepath.Join(dir, file)))
	}
	if v := verify(t, dir); !names(v, "attest/"+runs.EnvelopeName) {
		t.Errorf("%s %+v", v.Trust, v.Problems)
	}
}

func TestOpenSSLVerifiesTheSignature(t *testing.T) {
	dir, work := signedRun(t), t.TempDir()
	data, err := os.ReadFile(filepath.Join(dir, "attest", runs.EnvelopeName))
	var envelope struct {
		Payload     []byte
		PayloadType string
		Signatures  []struct{ Sig []byte }
	}
	must(t, err, json.Unmarshal(data, &envelope), os.WriteFile(work+"/sig", envelope.Signatures[0].Sig, 0o600))
	verifies := func(payload []byte) bool {
		cmd := exec.CommandContext(t.Context(), "openssl", "dgst", "-sha256", "-verify", filepath.Join(dir, "attest", runs.PublicKeyName), "-signature", work+"/sig")
		cmd.Stdin = strings.NewReader(fmt.Sprintf("DSSEv1 %d %s %d %s", len(envelope.PayloadType), envelope.PayloadType, len(payload), payload))
		return cmd.Run() == nil
	}
	if !verifies(envelope.Payload) || verifies(append(envelope.Payload, ' ')) {
		t.Error("openssl must accept the payload and refuse any other")
	}
}

func TestTheKeyIsMadeOnceAndNeverReplaced(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keys", "signing.key")
	first, err := evidence.OpenSigner(file)
	must(t, err)
	second, err := evidence.OpenSigner(file)
	info, statErr := os.Stat(file)
	must(t, err, statErr)
	if first.KeyID() != second.KeyID() || info.Mode().Perm() != 0o600 {
		t.Errorf("key ids %s and %s, mode %v", first.KeyID(), second.KeyID(), info.Mode())
	}
	must(t, os.WriteFile(file, []byte("damaged"), 0o600))
	if _, err := evidence.OpenSigner(file); err == nil || !strings.Contains(err.Error(), "not a P-256") {
		t.Errorf("a damaged key gave %v", err)
	}
}

func TestTheOtherHarnesssSamples(t *testing.T) {
	shared := os.Getenv("FLEETPROOF_SHARED")
	if shared == "" {
		t.Skip("FLEETPROOF_SHARED does not name the reference data")
	}
	for sample, sealed := range map[string]int{"first-party-rescan": 6, "signed-evidence": 1} {
		v := verify(t, filepath.Join(shared, "samples", sample))
		holding := len(slices.DeleteFunc(slices.Clone(v.Records), func(r runs.SealedRecord) bool { return r.Seal != runs.Matching }))
		if len(v.Statements) != 1 || !v.Statements[0].Valid || holding != sealed || len(v.Problems) != 1 ||
			v.Problems[0].Match != runs.Absent || !strings.HasSuffix(v.Problems[0].File, "tests.patch") {
			t.Errorf("%s: %d seals hold, %+v", sample, holding, v)
		}
	}
}

func TestAnEncryptedKeyNeedsItsPassword(t *testing.T) {
	private, public, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), cryptoutils.StaticPasswordFunc([]byte("right")))
	file := filepath.Join(t.TempDir(), "cosign.key")
	must(t, err, os.WriteFile(file, private, 0o600))
	signer, err := evidence.KeyFile{Path: file, Password: "right"}.Open()
	must(t, err)
	_, wrongErr := evidence.KeyFile{Path: file, Password: "wrong"}.Open()
	_, absentErr := evidence.KeyFile{Path: file + ".typo", Password: "right"}.Open()
	if !bytes.Equal(signer.PublicPEM(), public) || wrongErr == nil || absentErr == nil {
		t.Errorf("a wrong password gave %v, and a wrong path %v", wrongErr, absentErr)
	}
}

func TestKeylessSigningNeedsSomethingThatTellsTheTime(t *testing.T) {
	for settings, sound := range map[evidence.Keyless]bool{
		{Fulcio: "f"}: false, {Fulcio: "f", Rekor: "r"}: true,
		{Fulcio: "f", Rekor: "r", RekorVersion: 2}: false, {Fulcio: "f", Rekor: "r", RekorVersion: 2, TimestampAuthority: "t"}: true,
	} {
		if err := settings.Check(); (err == nil) != sound {
			t.Errorf("%+v gives %v", settings, err)
		}
	}
}
