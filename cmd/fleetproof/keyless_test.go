package main

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand" //nolint:depguard // keys of a test authority
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/go-openapi/runtime"
	"github.com/sigstore/rekor/pkg/generated/models"
	"github.com/sigstore/rekor/pkg/types"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

const issuer, identity = "https://issuer.example", "nightly@example.com"

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A deployment is Fulcio, a timestamp authority and Rekor on loopback, made of sigstore-go's test authority.
type deployment struct {
	evidence.Keyless
	root, rootWithoutLog string
}

func deploy(t *testing.T) deployment {
	rootCert, rootKey, err := ca.GenerateRootCa()
	log := sure(ca.NewVirtualSigstore())
	stampCA, stampCAKey, stampErr := ca.GenerateTSAIntermediate(rootCert, rootKey)
	if err != nil || stampErr != nil {
		t.Fatal(err, stampErr)
	}
	stampKey := sure(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	stampCert := sure(ca.GenerateTSALeafCert(time.Now().Add(-time.Minute), stampKey, stampCA, stampCAKey))
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/v2/signingCert", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			PublicKeyRequest struct{ PublicKey struct{ Content string } }
		}
		var claims struct{ Iss, Email string }
		claimed := sure(base64.RawURLEncoding.DecodeString(strings.Split(r.Header.Get("Authorization"), ".")[1]))
		sure(0, errors.Join(json.NewDecoder(r.Body).Decode(&request), json.Unmarshal(claimed, &claims)))
		leaf := sure(x509.CreateCertificate(rand.Reader, &x509.Certificate{
			SerialNumber: big.NewInt(1), EmailAddresses: []string{claims.Email}, NotBefore: time.Now().Add(-time.Second), NotAfter: time.Now().Add(10 * time.Minute),
			KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
			ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 57264, 1, 1}, Value: []byte(claims.Iss)}},
		}, rootCert, sure(cryptoutils.UnmarshalPEMToPublicKey([]byte(request.PublicKeyRequest.PublicKey.Content))), rootKey))
		fmt.Fprintf(w, `{"signedCertificateDetachedSct": {"chain": {"certificates": [%q]}}}`, cryptoutils.PEMEncode(cryptoutils.CertificatePEMType, leaf))
	})
	mux.HandleFunc("POST /timestamp", func(w http.ResponseWriter, r *http.Request) {
		request := sure(timestamp.ParseRequest(sure(io.ReadAll(r.Body))))
		stamp := timestamp.Timestamp{HashAlgorithm: request.HashAlgorithm, HashedMessage: request.HashedMessage, Time: time.Now(), Policy: asn1.ObjectIdentifier{1, 2, 3}}
		sure(w.Write(sure(stamp.CreateResponseWithOpts(stampCert, stampKey, crypto.SHA256))))
	})
	mux.HandleFunc("POST /api/v1/log/entries", func(w http.ResponseWriter, r *http.Request) {
		body := sure(types.CanonicalizeEntry(r.Context(), sure(types.CreateVersionedEntry(sure(models.UnmarshalProposedEntry(r.Body, runtime.JSONConsumer()))))))
		payload := tlog.RekorPayload{LogID: sure(log.RekorLogID()), IntegratedTime: time.Now().Unix(), Body: base64.StdEncoding.EncodeToString(body)}
		w.Header().Set("ETag", "entry")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		sure(0, json.NewEncoder(w).Encode(models.LogEntry{"entry": {
			Body: payload.Body, IntegratedTime: &payload.IntegratedTime, LogID: &payload.LogID, LogIndex: &payload.LogIndex,
			Verification: &models.LogEntryAnonVerification{SignedEntryTimestamp: sure(log.RekorSignPayload(payload)), InclusionProof: sure(log.GetInclusionProof(body))},
		}}))
	})
	token := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"iss": %q, "sub": "1", "email": %q, "email_verified": true}`, issuer, identity)) + ".x"
	mux.HandleFunc("GET /token", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("audience") == "sigstore" && r.Header.Get("Authorization") == "Bearer job" {
			fmt.Fprintf(w, `{"value": %q}`, token)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("SIGSTORE_ID_TOKEN", "")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_URL", server.URL+"/token?api-version=2")
	t.Setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job")

	writeRoot := func(logs map[string]*root.TransparencyLog) string {
		for id, log := range logs {
			log.ID = sure(hex.DecodeString(id))
		}
		since, file := time.Now().Add(-time.Hour), filepath.Join(t.TempDir(), "trusted_root.json")
		trusted := sure(root.NewTrustedRoot(root.TrustedRootMediaType01, []root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: rootCert, ValidityPeriodStart: since}}, nil,
			[]root.TimestampingAuthority{&root.SigstoreTimestampingAuthority{Root: rootCert, Intermediates: []*x509.Certificate{stampCA}, Leaf: stampCert, ValidityPeriodStart: since}}, logs))
		return sure(file, os.WriteFile(file, sure(trusted.MarshalJSON()), 0o600))
	}
	return deployment{evidence.Keyless{Fulcio: server.URL, Rekor: server.URL, TimestampAuthority: server.URL + "/timestamp"}, writeRoot(log.RekorLogs()), writeRoot(nil)}
}

func signedBy(t *testing.T, keyless evidence.Keyless) string {
	w := sure(runs.Create(t.TempDir(), runs.Record{Format: runs.Format, Repository: "shop", Status: runs.Finished, Started: time.Now()}))
	return sure(w.Dir(), sure(keyless.Open()).SignRun(w))
}

func TestKeylessTrustsOnlyTheConfiguredIdentity(t *testing.T) {
	other, d := deploy(t), deploy(t)
	logged, stamped := d.Keyless, d.Keyless
	logged.TimestampAuthority, stamped.Rekor = "", ""
	both := signedBy(t, d.Keyless)
	forged := signedBy(t, other.Keyless)
	sure(0, os.WriteFile(forged+"/attest/"+runs.BundleName, sure(os.ReadFile(both+"/attest/"+runs.BundleName)), 0o600))
	for name, c := range map[string]struct {
		dir, issuer, identity, root string
		want                        runs.Trust
	}{
		"logged and stamped":    {both, issuer, identity, d.root, runs.Trusted},
		"logged":                {signedBy(t, logged), issuer, identity, d.root, runs.Trusted},
		"stamped":               {signedBy(t, stamped), issuer, identity, d.rootWithoutLog, runs.Trusted},
		"not in the root's log": {signedBy(t, stamped), issuer, identity, d.root, runs.Intact},
		"another identity":      {both, issuer, "x" + identity, d.root, runs.Intact},
		"a pattern":             {both, issuer, ".*", d.root, runs.Intact},
		"another issuer":        {both, issuer + "/other", identity, d.root, runs.Intact},
		"another root":          {both, issuer, identity, other.root, runs.Intact},
		"a borrowed bundle":     {forged, issuer, identity, d.root, runs.Broken},
	} {
		policy := sure(evidence.ReadPolicy(nil, []evidence.TrustedSigner{{Issuer: c.issuer, Identity: c.identity, TrustedRoot: c.root}}))
		if v := policy.Verify(sure(runs.Load(c.dir))); v.Trust != c.want {
			t.Errorf("%s: %s, want %s: %+v", name, v.Trust, c.want, v)
		}
	}
}

func TestABatchSignsWithoutAKey(t *testing.T) {
	skipIfShort(t)
	d, e := deploy(t), newEstate(t, "")
	e.addNPM("web")
	e.write("fleet.yaml", fmt.Sprintf("repositories: [{url: repositories/web}]\nosv_db: osv\nsandbox: bwrap\nkeyless: {fulcio: %q, rekor: %q}\nsigners: [{issuer: %q, identity: %q, trusted_root: %q}]",
		d.Fulcio, d.Rekor, issuer, identity, d.root))
	e.says(2, "no identity token", "batch")
	e.env = []string{"ACTIONS_ID_TOKEN_REQUEST_URL=" + os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job"}
	run := folderOf(e.batch()["web"])
	if !e.batch()["web"].Carried {
		t.Error("the next night does not rely on the first")
	}
	e.says(0, "claims to be for "+identity, "verify", run)
	e.says(0, "signed by "+identity+", a signer that you trust", "verify", run, "--issuer", issuer, "--identity", identity, "--trusted-root", d.root)
	e.says(1, "not signed by a trusted signer", "verify", run, "--issuer", issuer, "--identity", "other@example.com", "--trusted-root", d.root)
	e.says(2, "needs either a key, or an issuer", "verify", run, "--identity", identity)
}
