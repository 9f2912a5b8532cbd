package sigstore

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// Services are the URLs of a Sigstore deployment.
type Services struct {
	Fulcio, Rekor, Timestamps string
	RekorVersion              int
}

// Sign signs an in-toto statement, under a certificate for the token's identity.
func (s Services) Sign(key *ecdsa.PrivateKey, token string, statement []byte) (Signed, error) {
	const retries = 3
	options := sign.BundleOptions{
		CertificateProvider:        sign.NewFulcio(&sign.FulcioOptions{BaseURL: strings.TrimRight(s.Fulcio, "/"), Retries: retries}),
		CertificateProviderOptions: &sign.CertificateProviderOptions{IDToken: token},
	}
	if s.Rekor != "" {
		options.TransparencyLogs = append(options.TransparencyLogs, sign.NewRekor(&sign.RekorOptions{BaseURL: s.Rekor, Retries: retries, Version: uint32(s.RekorVersion)}))
	}
	if s.Timestamps != "" {
		options.TimestampAuthorities = append(options.TimestampAuthorities, sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: s.Timestamps, Retries: retries}))
	}
	signed, err := sign.Bundle(&sign.DSSEData{Data: statement, PayloadType: payloadType}, keypair{key}, options)
	if err != nil {
		return Signed{}, err
	}
	return fromBundle(signed)
}

// Certified returns the signature with what a bundle has to certify it, if that is a certificate for key.
// The identity is the certificate's own claim.
func (s Signed) Certified(by Signed, key crypto.PublicKey) (_ Signed, identity string) {
	s.material = nil
	leaf, err := x509.ParseCertificate(by.material.GetCertificate().GetRawBytes())
	if err != nil || cryptoutils.EqualKeys(leaf.PublicKey, key) != nil {
		return s, ""
	}
	summary, _ := certificate.SummarizeCertificate(leaf) // one that names nobody matches nobody
	s.material = by.material
	return s, summary.SubjectAlternativeName + ", of " + summary.Issuer
}

// An Authority is a trusted root.
type Authority struct {
	Root     []byte
	verifier *verify.Verifier
}

// ReadAuthority reads a trusted_root.json. Each kind of log that it lists must have seen a signature.
func ReadAuthority(file string) (*Authority, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the trusted root: %w", err)
	}
	material, err := root.NewTrustedRootFromJSON(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a Sigstore trusted root: %w", file, err)
	}
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(material.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(material.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(material, options...)
	return &Authority{Root: content, verifier: verifier}, err
}

// Verify returns nil if the authority certified the signature's key for exactly that identity, at the time of signing.
func (a *Authority) Verify(s Signed, issuer, identity string) error {
	if s.material == nil {
		return errors.New("it has no certificate")
	}
	wanted, err := verify.NewShortCertificateIdentity(issuer, "", identity, "")
	if err != nil {
		return err
	}
	entity, err := bundle.NewBundle(s.bundle(""))
	if err == nil {
		_, err = a.verifier.Verify(entity, verify.NewPolicy(verify.WithoutArtifactUnsafe(), verify.WithCertificateIdentity(wanted)))
	}
	return err
}
