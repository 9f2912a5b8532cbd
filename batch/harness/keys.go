package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// publicKey is the file to give to readers, for --key.
func (c Config) publicKey() string { return strings.TrimSuffix(c.SigningKey, ".key") + ".pub" }

// keyMarks say that the key at this path has signed. A machine may keep only its cache from night to night, or only its runs.
func (c Config) keyMarks() []string {
	name := ".signed-by-" + strings.TrimPrefix(runs.Digest([]byte(c.SigningKey)), "sha256:")[:16]
	return []string{filepath.Join(c.Cache, name), filepath.Join(c.Runs, name)}
}

func (c Config) noteThatKeySigned() {
	if !c.development && c.Keyless == (evidence.Keyless{}) {
		for _, mark := range c.keyMarks() {
			_ = os.WriteFile(mark, nil, 0o644) // a worker has no folder of runs
		}
	}
}

// checkKeyIsNotLost keeps a secret that was not mounted from being replaced by a key that nobody trusts.
func (c Config) checkKeyIsNotLost() error {
	if _, err := os.Stat(c.SigningKey); c.development || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, trace := range append([]string{c.publicKey()}, c.keyMarks()...) {
		if _, err := os.Stat(trace); err == nil {
			return fmt.Errorf("the signing key %s is missing, and %s shows that it was in use; restore it, or name another path to get a new key", c.SigningKey, trace)
		}
	}
	return nil
}

func (c Config) openSigner() (*evidence.Signer, error) {
	if c.Keyless != (evidence.Keyless{}) {
		return c.Keyless.Open()
	}
	if err := c.checkKeyIsNotLost(); err != nil {
		return nil, err
	}
	signer, err := evidence.KeyFile{Path: c.SigningKey, Password: c.KeyPassword, Development: c.development}.Open()
	if err == nil {
		// A convenience only: the key may be mounted read-only, and every run holds a copy.
		_ = renameio.WriteFile(c.publicKey(), signer.PublicPEM(), 0o644)
	}
	return signer, err
}

// Policy returns whom the configuration trusts, apart from its own key.
func (c Config) Policy() (evidence.Policy, error) {
	return evidence.ReadPolicy(c.TrustedKeys, c.Signers)
}

func (c Config) openKeys() (*evidence.Signer, evidence.Policy, error) {
	trusted, err := c.Policy()
	if err != nil {
		return nil, trusted, err
	}
	signer, err := c.openSigner()
	if err != nil {
		return nil, trusted, err
	}
	return signer, trusted.With(signer.Public()), nil
}
