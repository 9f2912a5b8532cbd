package evidence

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
)

// Keyless signs with a key that is never stored, and has Sigstore certify it for an OpenID Connect identity.
type Keyless struct {
	Fulcio string `yaml:"fulcio"`
	// One of these must show that the certificate was still valid.
	Rekor              string `yaml:"rekor,omitempty"`
	RekorVersion       int    `yaml:"rekor_version,omitempty"`
	TimestampAuthority string `yaml:"timestamp_authority,omitempty"`
	// TokenFile is read for each statement. Without it the token is $SIGSTORE_ID_TOKEN, or comes from GitHub Actions.
	TokenFile string `yaml:"token_file,omitempty"`
}

// Check says what the settings lack.
func (k Keyless) Check() error {
	if k.Fulcio == "" || k.Rekor == "" && k.TimestampAuthority == "" {
		return errors.New("keyless signing needs fulcio, and rekor or a timestamp_authority")
	}
	if k.RekorVersion >= 2 && k.TimestampAuthority == "" {
		return errors.New("rekor_version 2 records no time, so keyless signing also needs a timestamp_authority")
	}
	return nil
}

// Open makes the key, and shows that a token can be had.
func (k Keyless) Open() (*Signer, error) {
	_, tokenErr := k.token()
	key, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), nil)
	if err := cmp.Or(k.Check(), tokenErr, err); err != nil {
		return nil, err
	}
	parsed, err := cryptoutils.UnmarshalPEMToPrivateKey(key, nil)
	if err != nil {
		return nil, err
	}
	signer, err := newSigner(parsed.(*ecdsa.PrivateKey), runs.Keyless)
	signer.keyless = &k
	return signer, err
}

func (k Keyless) sign(key *ecdsa.PrivateKey, statement []byte) (sigstore.Signed, error) {
	token, err := k.token()
	if err != nil {
		return sigstore.Signed{}, err
	}
	return sigstore.Services{Fulcio: k.Fulcio, Rekor: k.Rekor, RekorVersion: k.RekorVersion, Timestamps: k.TimestampAuthority}.Sign(key, token, statement)
}

// token gets a new one where it can, since most expire long before a batch ends.
func (k Keyless) token() (string, error) {
	if k.TokenFile != "" {
		token, err := os.ReadFile(k.TokenFile)
		return strings.TrimSpace(string(token)), err
	}
	if token := os.Getenv("SIGSTORE_ID_TOKEN"); token != "" {
		return token, nil
	}
	address := os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL")
	if address == "" {
		return "", errors.New("keyless signing has no identity token: set SIGSTORE_ID_TOKEN or token_file, or give a GitHub workflow the permission id-token: write")
	}
	request, err := http.NewRequest(http.MethodGet, address+"&audience=sigstore", nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var granted struct{ Value string }
	if json.NewDecoder(response.Body).Decode(&granted) != nil || granted.Value == "" {
		return "", fmt.Errorf("GitHub Actions gave no identity token: HTTP %d", response.StatusCode)
	}
	return granted.Value, nil
}
