package evidence_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
)

func TestASignatureIsNotValidUnlessItsEnvelopeIsAsWritten(t *testing.T) {
	for _, folder := range []string{"attest", "attest/example.com/shop"} {
		for name, edit := range map[string]func([]byte) []byte{
			"removed": nil, "emptied": func([]byte) []byte { return nil },
			"payload": func(b []byte) []byte { return bytes.Replace(b, []byte("ewog"), []byte("ewoJ"), 1) },
			"key id":  func(b []byte) []byte { return bytes.Replace(b, []byte("sha256:"), []byte("sha257:"), 1) },
		} {
			dir := signedRun(t)
			file := filepath.Join(dir, folder, runs.EnvelopeName)
			original, err := os.ReadFile(file)
			if must(t, err, os.Remove(file)); edit != nil {
				must(t, os.WriteFile(file, edit(original), 0o600))
			}
			v := verify(t, dir)
			if len(v.Statements) != 2 || v.Holds() {
				t.Fatalf("%s of %s: %+v", name, folder, v)
			}
			for _, s := range v.Statements {
				if s.Valid == (s.Folder == folder) {
					t.Errorf("%s of %s: %s is valid: %v", name, folder, s.Folder, s.Valid)
				}
			}
		}
	}
}

// signAsAnotherHarness adds a statement like the other harness's, over one file that is absent.
func signAsAnotherHarness(t *testing.T, dir, runID string) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	payload := fmt.Appendf(nil, `{"_type": "https://in-toto.io/Statement/v1", "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
		"subject": [{"name": "packet/p/tests.patch", "digest": {"sha256": %q}}], "predicate": {"run_id": %q}}`, strings.Repeat("0", 64), runID)
	const payloadType = "application/vnd.in-toto+json"
	signature := ed25519.Sign(key, fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload))
	envelope, err := json.Marshal(map[string]any{"payload": payload, "payloadType": payloadType, "signatures": []any{map[string]any{"sig": signature}}})
	public, keyErr := cryptoutils.MarshalPublicKeyToPEM(key.Public())
	w := runs.Reopen(dir)
	must(t, err, keyErr, w.File("attest/p/"+runs.StatementName, payload), w.File("attest/p/"+runs.EnvelopeName, envelope), w.File("attest/p/"+runs.PublicKeyName, public))
}

func TestOurRunCannotPassWithAnotherHarnesssSignature(t *testing.T) {
	const foreign = `{"format": "ai-test-harness/run-index/v1"}`
	for name, c := range map[string]struct {
		folder, left string // left is the one trace of ours
		holds        bool
	}{
		"a folder of theirs":   {"theirs", "", true},
		"named by their run":   {"20260102T030405Z-50ec", "", true},
		"in the place of ours": {"20260102T030405Z-abc", "", false},
		"with our key":         {"theirs", "attest/" + runs.PublicKeyName, false},
		"with our bundle":      {"theirs", "attest/example.com/shop/" + runs.BundleName, false},
		"as a quiet night":     {"theirs", runs.CarriedFile, false},
	} {
		dir := filepath.Join(t.TempDir(), c.folder)
		must(t, os.Mkdir(dir, 0o755), runs.Reopen(dir).File(runs.RecordFile, []byte(foreign)))
		if signAsAnotherHarness(t, dir, "50ec"); c.left != "" {
			must(t, runs.Reopen(dir).File(c.left, []byte("{}")))
		}
		if v := verify(t, dir); v.Holds() != c.holds {
			t.Errorf("%s: %s %v", name, v.Trust, v.Problems)
		}
	}
}
