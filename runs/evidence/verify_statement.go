package evidence

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/json"
	"path"
	"reflect"
	"strings"
	"time"

	intoto "github.com/in-toto/attestation/go/v1"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
	"github.com/fleetproof/fleetproof/runs/limit"
)

const differs = "differs from what was signed"

// checkStatement verifies the signature in dir, and what it signs. Where only the bundle
// still holds the signature, the statement is not valid, and its subjects still show what else is wrong.
func (v *verifier) checkStatement(dir string) runs.SignedStatement {
	result := runs.SignedStatement{Folder: dir}
	if signed, key, ok := v.checkSignature(dir); ok {
		var statement intoto.Statement
		// Cannot fail: sigstore-go has parsed the same payload.
		_ = protojson.Unmarshal(signed.Payload, &statement)
		publicPEM, _ := cryptoutils.MarshalPublicKeyToPEM(key)
		result.KeyID = runs.Digest(publicPEM)
		said := func(field string) string { return statement.GetPredicate().GetFields()[field].GetStringValue() }
		result.Result, result.Kind = said("result"), said("signer")
		at, err := time.Parse(time.RFC3339, said("at"))
		if err != nil {
			at = v.run.Record.Started
		}
		bundle, _ := v.folder.Read(path.Join(dir, runs.BundleName)) // checkCarriers says what is wrong with it
		certificate, _ := sigstore.ParseBundle(bundle)
		signed, result.Identity = signed.Certified(certificate, key)
		ours := signedAsOurs(&statement)
		v.ours = v.ours || ours || borrowedSignature(v.run, signed.Payload)
		envelopeFile, keyFile := path.Join(dir, runs.EnvelopeName), path.Join(dir, runs.PublicKeyName)
		v.checkCarriers(dir, signed, result.KeyID, ours)
		exactKey := !ours || v.compare(keyFile, publicPEM)
		if result.Valid = exactKey && !v.faulted[envelopeFile]; result.Valid {
			result.Signer, result.TrustedKey = v.policy.vouches(signed, key, at)
		}
		if want := cmp.Or(map[string]string{runs.AttestFolder: runType}[dir], addendumType(dir)); want != "" && statement.GetPredicateType() != want {
			v.problem(envelopeFile, runs.Differing, "is not the kind of statement that belongs there")
		}
		result.Subjects = v.checkSubjects(dir, statement.GetSubject())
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
		v.problem(envelopeFile, runs.Differing, "has a signature that "+keyFile+" does not verify")
	}
	return sigstore.Signed{}, nil, false
}

// checkCarriers compares the files that no statement can list, since they hold the signature.
// Ours must match to the byte; the other harness formats its copy of the statement differently.
func (v *verifier) checkCarriers(dir string, signed sigstore.Signed, keyID string, ours bool) {
	if !ours {
		file := path.Join(dir, runs.StatementName)
		if data, match := v.read(file); match == runs.Matching && !sameJSON(data, signed.Payload) {
			v.problem(file, runs.Differing, differs)
		}
		return
	}
	want, _ := carriers(signed, keyID) // an error leaves bytes that match nothing
	for _, name := range []string{runs.StatementName, runs.EnvelopeName, runs.BundleName} {
		v.compare(path.Join(dir, name), want[name])
	}
}

// compare reports whether a file holds exactly these bytes, and notes a problem if not.
func (v *verifier) compare(file string, want []byte) bool {
	data, match := v.read(file)
	if match == runs.Matching && bytes.Equal(data, want) {
		return true
	}
	v.problem(file, runs.Differing, differs) // unless reading it has noted one
	return false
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
		v.problem(name, runs.Differing, differs)
		return runs.Differing
	}
	return runs.Matching
}
