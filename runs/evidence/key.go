// Package evidence signs a run folder and verifies one.
package evidence

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
)

// A Signer holds a private key.
type Signer struct {
	key       *ecdsa.PrivateKey
	publicPEM []byte
}

// OpenSigner reads the P-256 key in file, and makes one there on first use.
func OpenSigner(file string) (*Signer, error) {
	encoded, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(file); err == nil {
			encoded, err = os.ReadFile(file)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the signing key: %w", err)
	}
	parsed, err := cryptoutils.UnmarshalPEMToPrivateKey(encoded, nil)
	key, isECDSA := parsed.(*ecdsa.PrivateKey)
	if err != nil || !isECDSA || key.Curve != elliptic.P256() {
		return nil, fmt.Errorf("%s is not an unencrypted P-256 private key in PEM; restore it, or move it away to get a new one", file)
	}
	publicPEM, err := cryptoutils.MarshalPublicKeyToPEM(key.Public())
	return &Signer{key: key, publicPEM: publicPEM}, err
}

func createKey(file string) error {
	private, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), nil)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(file), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.Write(private)
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return err
	}
	// A link, unlike a rename, cannot replace a key that another process has just made.
	if err := os.Link(staged.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// PublicPEM returns the key that verifies this signer's statements.
func (s *Signer) PublicPEM() []byte { return s.publicPEM }

// Public returns that key parsed.
func (s *Signer) Public() crypto.PublicKey { return s.key.Public() }

// KeyID is the digest of PublicPEM.
func (s *Signer) KeyID() string { return runs.Digest(s.publicPEM) }

// ReadPublicKeys reads the PEM files of the keys that a reader trusts.
func ReadPublicKeys(files []string) ([]crypto.PublicKey, error) {
	var keys []crypto.PublicKey
	for _, file := range files {
		encoded, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("reading a trusted key: %w", err)
		}
		key, err := cryptoutils.UnmarshalPEMToPublicKey(encoded)
		if err != nil {
			return nil, fmt.Errorf("%s is not a public key in PEM: %w", file, err)
		}
		keys = append(keys, key)
	}
	return keys, nil
}
