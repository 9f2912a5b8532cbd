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
	kind      string
	keyless   *Keyless
}

// A KeyFile holds a P-256 private key in PEM, plain or encrypted as cosign does it.
type KeyFile struct {
	Path, Password string
	Development    bool // nobody chose it
}

// OpenSigner opens a key that is not encrypted.
func OpenSigner(file string) (*Signer, error) { return KeyFile{Path: file}.Open() }

// Open reads the key, and makes one on first use.
func (f KeyFile) Open() (*Signer, error) {
	encoded, err := os.ReadFile(f.Path)
	// With a password, a key was expected.
	if errors.Is(err, fs.ErrNotExist) && f.Password == "" {
		if err = createKey(f.Path); err == nil {
			encoded, err = os.ReadFile(f.Path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the signing key: %w", err)
	}
	parsed, err := cryptoutils.UnmarshalPEMToPrivateKey(encoded, cryptoutils.StaticPasswordFunc([]byte(f.Password)))
	key, isECDSA := parsed.(*ecdsa.PrivateKey)
	if err != nil || !isECDSA || key.Curve != elliptic.P256() {
		return nil, fmt.Errorf("%s is not a P-256 private key in PEM, or FLEETPROOF_KEY_PASSWORD does not open it; restore it, or name another path to get a new one", f.Path)
	}
	return newSigner(key, map[bool]string{true: runs.DevelopmentKey, false: runs.OwnKey}[f.Development])
}

func newSigner(key *ecdsa.PrivateKey, kind string) (*Signer, error) {
	publicPEM, err := cryptoutils.MarshalPublicKeyToPEM(key.Public())
	return &Signer{key: key, publicPEM: publicPEM, kind: kind}, err
}

// Kind is runs.DevelopmentKey, runs.OwnKey or runs.Keyless.
func (s *Signer) Kind() string { return s.kind }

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
