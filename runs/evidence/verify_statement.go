package evidence

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// checkStatement verifies the signature in dir and, if it holds, what it signs.
func (v *verifier) checkStatement(dir string) runs.SignedStatement {
	result := runs.SignedStatement{Folder: dir}
	if signed, key, ok := v.checkSignature(dir); ok {
		var statement intoto.Statement
		// Cannot fail: sigstore-go has parsed the same payload.
		_ = protojson.Unmarshal(signed.Payload, &statement)
		publicPEM, _ := cryptoutils.MarshalPublicKeyToPEM(key)
		result.Valid, result.KeyID = true, runs.Digest(publicPEM)
		said := func(field string) string { return statement.GetPredicate().GetFields()[field].GetStringValue() }
		result.Result, result.Kind = said("result"), said("signer")
		at, err := time.Parse(time.RFC3339, said("at"))
		if err != nil {
			at = v.run.Record.Started
		}
		bundle, _ := v.folder.Read(path.Join(dir, runs.BundleName)) // checkCarriers says what is wrong with it
		certificate, _ := sigstore.ParseBundle(bundle)
		signed, result.Identity = signed.Certified(certificate, key)
		result.Signer, result.TrustedKey = v.policy.vouches(signed, key, at)
		ours := signedAsOurs(&statement)
		v.ours = v.ours || ours
		if want := cmp.Or(map[string]string{runs.AttestFolder: runType}[dir], addendumType(dir)); want != "" && statement.GetPredicateType() != want {
			v.problem(path.Join(dir, runs.EnvelopeName), runs.Differing, "is not the kind of statement that belongs there")
		}
		v.checkCarriers(dir, signed, result.KeyID, ours)
		for _, subject := range statement.GetSubject() {
			result.Subjects = append(result.Subjects, runs.Subject{Name: subject.GetName(), Match: v.checkSubject(dir, subject)})
		}
	}
	v.result.Statements = append(v.result.Statements, result)
	return result
}

// checkSignature finds a signature in dir that the key beside it made. It
// tries the bundle after the envelope, so that damage to one is told apart
// from a wrong key.
func (v *verifier) checkSignature(dir string) (sigstore.Signed, crypto.PublicKey, bool) {
	envelopeFile, keyFile := path.Join(dir, runs.EnvelopeName), path.Join(dir, runs.PublicKeyName)
	var candidates []sigstore.Signed
	if data, match := v.read(envelopeFile); match == runs.Matching {
		if signed, err := sigstore.ParseEnvelope(data); err != nil {
			v.problem(envelopeFile, runs.Differing, "is "+err.Error())
		} else {
			candidates = append(candidates, signed)
		}
	}
	if data, err := v.folder.Read(path.Join(dir, runs.BundleName)); err == nil {
		if signed, err := sigstore.ParseBundle(data); err == nil {
			candidates = append(candidates, signed)
		}
	}
	if len(candidates) == 0 {
		return sigstore.Signed{}, nil, false
	}
	publicPEM, match := v.read(keyFile)
	if match != runs.Matching {
		return sigstore.Signed{}, nil, false
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(publicPEM)
	if err != nil {
		v.problem(keyFile, runs.Differing, "is not a public key")
		return sigstore.Signed{}, nil, false
	}
	for _, signed := range candidates {
		if signed.Verify(key) == nil {
			return signed, key, true
		}
	}
	v.problem(envelopeFile, runs.Differing, "has a signature that "+keyFile+" does not verify")
	return sigstore.Signed{}, nil, false
}

func signedAsOurs(statement *intoto.Statement) bool {
	for _, entry := range statement.GetPredicate().GetFields()["configuration"].GetListValue().GetValues() {
		if entry.GetStructValue().GetFields()["name"].GetStringValue() == runs.Format {
			return true
		}
	}
	return statement.GetPredicateType() == runType || slices.Contains(slices.Collect(maps.Values(addendumTypes)), statement.GetPredicateType())
}

// checkCarriers compares the files that no statement can list, since they hold the signature.
// Ours must match to the byte; the other harness formats its copy of the statement differently.
func (v *verifier) checkCarriers(dir string, signed sigstore.Signed, keyID string, ours bool) {
	const detail = "differs from what was signed"
	if !ours {
		file := path.Join(dir, runs.StatementName)
		if data, match := v.read(file); match == runs.Matching && !sameJSON(data, signed.Payload) {
			v.problem(file, runs.Differing, detail)
		}
		return
	}
	want, _ := carriers(signed, keyID) // an error leaves bytes that match nothing
	for _, name := range []string{runs.StatementName, runs.EnvelopeName, runs.BundleName} {
		file := path.Join(dir, name)
		if data, match := v.read(file); match == runs.Matching && !bytes.Equal(data, want[name]) {
			v.problem(file, runs.Differing, detail)
		}
	}
}

func sameJSON(a, b []byte) bool {
	var parsedA, parsedB any
	return limit.Unmarshal(a, &parsedA) == nil && json.Unmarshal(b, &parsedB) == nil && reflect.DeepEqual(parsedA, parsedB)
}

func (v *verifier) checkSubject(dir string, subject *intoto.ResourceDescriptor) runs.Match {
	name := subject.GetName()
	var digest string
	if strings.HasPrefix(name, recordPrefix) {
		var found bool
		if digest, found = v.heads[dir+"/"+name]; !found {
			v.problem(name, runs.Absent, "is absent")
			return runs.Absent
		}
	} else if !v.run.Has(name) && v.prunedDigest(name) == "sha256:"+subject.GetDigest()["sha256"] {
		return runs.Removed
	} else {
		data, match := v.read(name)
		if match != runs.Matching {
			return match
		}
		digest = runs.Digest(data)
	}
	if digest != "sha256:"+subject.GetDigest()["sha256"] {
		v.problem(name, runs.Differing, "differs from what was signed")
		return runs.Differing
	}
	return runs.Matching
}
