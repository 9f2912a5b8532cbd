// Package harness performs one run: the stages in order, from a commit to a signed run folder.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang"
	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/sandbox"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

// Each adapter gets every commit. A new ecosystem is one more entry.
var adapters = []adapter.Adapter{golang.Adapter{}, python.Adapter{}}

// ErrBadSource is matched by the error for a path that is no repository, or an unknown ref.
var ErrBadSource = checkout.ErrBadSource

// Config is what all runs on a machine share. Every field has a default.
type Config struct {
	Runs         string                   // out/runs
	OSVDatabase  string                   // OSV's service
	Fixes        string                   // a folder of patches, each named after the advisory that it fixes
	Sandbox      string                   // auto
	SandboxImage string                   // an empty image
	Cache        string                   // fleetproof in the user's cache folder
	SigningKey   string                   // fleetproof/signing.key in the user's configuration folder
	TrustedKeys  []string                 // files; runs that they signed are trusted like our own
	Signers      []evidence.TrustedSigner // as TrustedKeys
	KeyPassword  string
	Keyless      evidence.Keyless // instead of SigningKey, if set
	Model        Model
	// Toolchains are Go and Python programs, or folders that have them in bin, beside those that the machine's own tools know.
	Toolchains []string
	// OSVMaxAge is how old offline advisory data may be before it warns: 14 days, or for ever if it is zero.
	OSVMaxAge *time.Duration
	// CacheLimit is the size in bytes that Cache is trimmed to after a run: 20 GB, or none if it is zero.
	CacheLimit *int64

	// ReadDatabasesLate leaves each offline database unread until a lookup needs it, which a check may never do.
	ReadDatabasesLate bool

	development bool // SigningKey is the default one
}

// A Harness performs runs.
type Harness struct {
	config     Config
	sandbox    sandbox.Sandbox
	advisories *advisory.Source
	signer     *evidence.Signer
	trusted    evidence.Policy
	model      *model.Client
	turns      *semaphore.Weighted // a run takes one, or all to be alone
	cramped    sync.Map            // the locations whose last attempt ran out of room
}

// Open checks everything that every run needs, so that a mistake in it is reported once and at once.
func Open(ctx context.Context, config Config) (*Harness, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	if _, err := os.ReadDir(cmp.Or(config.Fixes, config.Cache)); err != nil {
		return nil, fmt.Errorf("the folder of fixes: %w", err)
	}
	h := &Harness{config: config, turns: semaphore.NewWeighted(allTurns)}
	if h.model, err = config.Model.open(); err != nil {
		return nil, err
	}
	usual := databases()
	if config.ReadDatabasesLate && len(advisory.Present(config.OSVDatabase)) > 0 {
		usual = nil
	}
	if h.advisories, err = advisory.Open(config.OSVDatabase, usual); err != nil {
		return nil, err
	}
	if h.sandbox, err = backend.Open(ctx, config.Sandbox, config.SandboxImage); err != nil {
		return nil, err
	}
	config.sweepScratch()
	h.signer, h.trusted, err = config.openKeys()
	return h, err
}

func databases() []string {
	var names []string
	for _, a := range adapters {
		names = append(names, a.Database())
	}
	return names
}

func (c Config) withDefaults() (Config, error) {
	c.Runs, c.Sandbox = cmp.Or(c.Runs, filepath.Join("out", "runs")), cmp.Or(c.Sandbox, backend.Auto)
	c.development = c.development || c.SigningKey == ""
	cacheErr := defaultPath(&c.Cache, os.UserCacheDir, "fleetproof")
	if err := errors.Join(cacheErr, defaultPath(&c.SigningKey, os.UserConfigDir, "fleetproof", "signing.key")); err != nil {
		return c, fmt.Errorf("%w; set --cache and --signing-key", err)
	}
	// Under root, sealed commands run as another user, who must be able to read
	// the source and the modules. The cache's top folder keeps everyone else out.
	if os.Geteuid() == 0 {
		syscall.Umask(0o022)
	}
	return c, os.MkdirAll(c.workFolder(), 0o700)
}

// CacheFolder is Cache, or else the user's. It is empty for a user who has none.
func (c Config) CacheFolder() string {
	if defaultPath(&c.Cache, os.UserCacheDir, "fleetproof") != nil {
		return ""
	}
	return c.Cache
}

func defaultPath(path *string, base func() (string, error), within ...string) (err error) {
	if *path == "" {
		if *path, err = base(); err != nil {
			return err
		}
		*path = filepath.Join(*path, filepath.Join(within...))
	}
	*path, err = filepath.Abs(*path)
	return err
}

// RepositoryName returns the name that a path or URL gives its runs.
func RepositoryName(location string) string { return checkout.Name(location) }

// IsURL reports whether git takes location for a URL and not a path.
func IsURL(location string) bool { return checkout.IsURL(location) }

// Publishable returns a location without what only this machine or its user may know. A path gives nothing.
func Publishable(location string) string { return checkout.Publishable(location) }

// CheckPath says why a path is not a git repository, or returns nil.
func CheckPath(ctx context.Context, path string) error { return checkout.CheckPath(ctx, path) }
