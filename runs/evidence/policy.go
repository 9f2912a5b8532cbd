package evidence

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
)

// A TrustedSigner is one whom a reader believes: a key, or an identity that Sigstore certifies.
type TrustedSigner struct {
	Name string `yaml:"name,omitempty"`
	Key  string `yaml:"key,omitempty"` // a PEM file

	Issuer      string `yaml:"issuer,omitempty"`
	Identity    string `yaml:"identity,omitempty"`
	TrustedRoot string `yaml:"trusted_root,omitempty"` // a trusted_root.json

	// The first and last day in UTC on which it signed, such as 2026-06-30.
	From  string `yaml:"from,omitempty"`
	Until string `yaml:"until,omitempty"`
}

// Check says what is wrong with the settings, and reads no file.
func (s TrustedSigner) Check() error {
	for _, day := range []string{s.From, s.Until} {
		if _, err := time.Parse(time.DateOnly, day); day != "" && err != nil {
			return fmt.Errorf("%q is not a day such as 2026-06-30", day)
		}
	}
	keyless := []string{s.Issuer, s.Identity, s.TrustedRoot}
	if s.Key != "" && strings.Join(keyless, "") != "" || s.Key == "" && slices.Contains(keyless, "") {
		return errors.New("a trusted signer needs either a key, or an issuer, an identity and a trusted root")
	}
	return nil
}

// A Policy is whom a reader trusts. The zero one trusts nobody.
type Policy struct{ signers []trusted }

type trusted struct {
	TrustedSigner
	key       crypto.PublicKey
	authority *sigstore.Authority
}

// ReadPolicy reads the files of plain keys, and of signers.
func ReadPolicy(keyFiles []string, signers []TrustedSigner) (Policy, error) {
	keys, err := ReadPublicKeys(keyFiles)
	var p Policy
	for _, signer := range signers {
		entry := trusted{TrustedSigner: signer}
		if err = cmp.Or(err, signer.Check()); err != nil {
			break
		}
		if signer.Key == "" {
			entry.authority, err = sigstore.ReadAuthority(signer.TrustedRoot)
		} else if read, readErr := ReadPublicKeys([]string{signer.Key}); readErr != nil {
			err = readErr
		} else {
			entry.key = read[0]
		}
		p.signers = append(p.signers, entry)
	}
	return p.With(keys...), err
}

// With also trusts some keys, at all times.
func (p Policy) With(keys ...crypto.PublicKey) Policy {
	p.signers = slices.Clip(p.signers)
	for _, key := range keys {
		p.signers = append(p.signers, trusted{key: key})
	}
	return p
}

// Empty reports whether it trusts nobody.
func (p Policy) Empty() bool { return len(p.signers) == 0 }

// Digest changes with anything that could change a verification.
func (p Policy) Digest() string {
	var all []byte
	for _, signer := range p.signers {
		key, _ := cryptoutils.MarshalPublicKeyToPEM(signer.key) // an identity has none
		all = fmt.Appendf(all, "%q %s %s\n", signer.TrustedSigner, key, cmp.Or(signer.authority, &sigstore.Authority{}).Root)
	}
	return runs.Digest(all)
}

// vouches finds the signer who made a signature on a day.
func (p Policy) vouches(signed sigstore.Signed, key crypto.PublicKey, at time.Time) (name string, found bool) {
	day := at.UTC().Format(time.DateOnly)
	for _, signer := range p.signers {
		switch {
		case day < signer.From, signer.Until != "" && day > signer.Until:
		case signer.key != nil && cryptoutils.EqualKeys(signer.key, key) == nil,
			signer.authority != nil && signer.authority.Verify(signed, signer.Issuer, signer.Identity) == nil:
			return cmp.Or(signer.Name, signer.Identity), true
		}
	}
	return "", false
}
