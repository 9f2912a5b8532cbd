// Package sigstore signs and verifies DSSE envelopes through sigstore-go.
// Only keyless signing needs a network.
package sigstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cyberphone/json-canonicalization/go/src/webpki.org/jsoncanonicalizer"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/fleetproof/fleetproof/runs/limit"
)

const (
	payloadType = "application/vnd.in-toto+json"
	bundleType  = "application/vnd.dev.sigstore.bundle.v0.3+json"
)

// Signed is a payload and its signature, apart from the file that carries them.
type Signed struct {
	Payload, Signature []byte
	material           *protobundle.VerificationMaterial // of a keyless one
}

// Sign signs an in-toto statement.
func Sign(key *ecdsa.PrivateKey, statement []byte) (Signed, error) {
	signed, err := sign.Bundle(&sign.DSSEData{Data: statement, PayloadType: payloadType}, keypair{key}, sign.BundleOptions{})
	if err != nil {
		return Signed{}, err
	}
	return fromEnvelope(signed.GetDsseEnvelope())
}

// Verify returns nil if key made the signature.
func (s Signed) Verify(key crypto.PublicKey) error {
	keyVerifier, err := signature.LoadVerifier(key, crypto.SHA256)
	if err != nil {
		return err
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(keyVerifier, time.Time{}, time.Time{}), nil
	})
	verifier, err := verify.NewVerifier(material, verify.WithNoObserverTimestamps())
	if err != nil {
		return err
	}
	s.material = nil
	entity, err := bundle.NewBundle(s.bundle("key"))
	if err != nil {
		return err
	}
	// The caller compares each subject with its file; here only the signature counts.
	_, err = verifier.Verify(entity, verify.NewPolicy(verify.WithoutArtifactUnsafe(), verify.WithKey()))
	return err
}

// Envelope returns the DSSE file. Equal inputs give equal bytes.
func (s Signed) Envelope(keyID string) ([]byte, error) { return Canonical(s.envelope(keyID)) }

// Bundle returns the Sigstore bundle file. Equal inputs give equal bytes.
func (s Signed) Bundle(keyID string) ([]byte, error) { return Canonical(s.bundle(keyID)) }

// ParseEnvelope reads a DSSE file.
func ParseEnvelope(data []byte) (Signed, error) {
	var envelope protodsse.Envelope
	if limit.JSON(data) != nil || protojson.Unmarshal(data, &envelope) != nil {
		return Signed{}, errors.New("not a DSSE envelope")
	}
	return fromEnvelope(&envelope)
}

// ParseBundle reads a Sigstore bundle file.
func ParseBundle(data []byte) (Signed, error) {
	var parsed protobundle.Bundle
	if limit.JSON(data) != nil || protojson.Unmarshal(data, &parsed) != nil {
		return Signed{}, errors.New("not a Sigstore bundle")
	}
	return fromBundle(&parsed)
}

func fromBundle(b *protobundle.Bundle) (Signed, error) {
	signed, err := fromEnvelope(b.GetDsseEnvelope())
	if b.GetVerificationMaterial().GetCertificate() != nil {
		signed.material = b.GetVerificationMaterial()
	}
	return signed, err
}

func fromEnvelope(envelope *protodsse.Envelope) (Signed, error) {
	if envelope.GetPayloadType() != payloadType || len(envelope.GetSignatures()) != 1 {
		return Signed{}, errors.New("not an in-toto statement with one signature")
	}
	if err := limit.JSON(envelope.GetPayload()); err != nil {
		return Signed{}, fmt.Errorf("a statement of %w", err)
	}
	return Signed{Payload: envelope.GetPayload(), Signature: envelope.GetSignatures()[0].GetSig()}, nil
}

func (s Signed) envelope(keyID string) *protodsse.Envelope {
	return &protodsse.Envelope{
		Payload: s.Payload, PayloadType: payloadType,
		Signatures: []*protodsse.Signature{{Sig: s.Signature, Keyid: keyID}},
	}
}

func (s Signed) bundle(hint string) *protobundle.Bundle {
	return &protobundle.Bundle{
		MediaType: bundleType,
		VerificationMaterial: cmp.Or(s.material, &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{Hint: hint}},
		}),
		// sigstore-go refuses a valid signature whose key id it did not compute itself.
		Content: &protobundle.Bundle_DsseEnvelope{DsseEnvelope: s.envelope("")},
	}
}

// Canonical returns a message as indented JSON with sorted keys; protojson alone varies its output on purpose.
func Canonical(message proto.Message) ([]byte, error) {
	loose, err := protojson.Marshal(message)
	if err != nil {
		return nil, err
	}
	sorted, err := jsoncanonicalizer.Transform(loose)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, sorted, "", "  "); err != nil {
		return nil, fmt.Errorf("indenting JSON: %w", err)
	}
	return append(indented.Bytes(), '\n'), nil
}

// keypair is a sign.Keypair for a stored P-256 key; sigstore-go brings only an ephemeral one.
type keypair struct{ key *ecdsa.PrivateKey }

func (keypair) GetHashAlgorithm() protocommon.HashAlgorithm {
	return protocommon.HashAlgorithm_SHA2_256
}

func (keypair) GetSigningAlgorithm() protocommon.PublicKeyDetails {
	return protocommon.PublicKeyDetails_PKIX_ECDSA_P256_SHA_256
}

func (keypair) GetHint() []byte                  { return nil }
func (keypair) GetKeyAlgorithm() string          { return "ECDSA" }
func (k keypair) GetPublicKey() crypto.PublicKey { return k.key.Public() }

func (k keypair) GetPublicKeyPem() (string, error) {
	encoded, err := cryptoutils.MarshalPublicKeyToPEM(k.key.Public())
	return string(encoded), err
}

func (k keypair) SignData(_ context.Context, data []byte) (sig, digest []byte, err error) {
	sum := sha256.Sum256(data)
	sig, err = ecdsa.SignASN1(rand.Reader, k.key, sum[:])
	return sig, sum[:], err
}
