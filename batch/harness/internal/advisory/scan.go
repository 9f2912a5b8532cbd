package advisory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/osv-scanner/v2/pkg/models"
	"github.com/google/osv-scanner/v2/pkg/osvscanner"

	"github.com/fleetproof/fleetproof/runs"
)

// osv-scanner has one logger for the process, and reports a failed lookup only there.
var scanning sync.Mutex

// scan hands osv-scanner the list that the ecosystem's own resolver gave, in a
// folder of its own, where no osv-scanner.toml of the repository can hide anything.
// Offline, excerpt is the database that it sees.
func (s *Source) scan(ctx context.Context, ecosystem string, items []runs.Item, excerpt []byte) (models.VulnerabilityResults, error) {
	var none models.VulnerabilityResults
	var query models.PackageSource
	for _, item := range items {
		name := item.Package
		if s.dir != "" {
			name = normalName(ecosystem, name) // as the excerpt has it
		}
		query.Packages = append(query.Packages, models.PackageVulns{Package: models.PackageInfo{Name: name, Version: item.Version, Ecosystem: ecosystem}})
	}
	dir, err := os.MkdirTemp("", "fleetproof-osv-")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(dir)
	list := filepath.Join(dir, "osv-scanner.json")
	encoded, err := json.Marshal(models.VulnerabilityResults{Results: []models.PackageSource{query}})
	zipped := DatabaseFile(dir, ecosystem)
	err = errors.Join(err, os.WriteFile(list, encoded, 0o600), os.MkdirAll(filepath.Dir(zipped), 0o700), os.WriteFile(zipped, excerpt, 0o600))
	if err != nil {
		return none, err
	}

	scanning.Lock()
	defer scanning.Unlock()
	logged := &errorLog{Handler: slog.DiscardHandler}
	osvscanner.SetLogger(logged)
	results, err := osvscanner.DoScan(osvscanner.ScannerActions{
		LockfilePaths: []string{"osv-scanner:" + list}, ShowAllPackages: true, ShowAllVulns: true,
		CompareOffline: s.dir != "", PluginNetworkDisabled: s.dir != "", LocalDBPath: dir,
		ExperimentalScannerActions: osvscanner.ExperimentalScannerActions{
			TransitiveScanning: osvscanner.TransitiveScanningActions{Disabled: true},
			HTTPClient:         &http.Client{Transport: cancellable{ctx, s.transport}, Timeout: 2 * time.Minute},
			RequestUserAgent:   "fleetproof",
		},
	})
	if err != nil && !errors.Is(err, osvscanner.ErrVulnerabilitiesFound) {
		return none, err
	}
	if logged.first != "" && s.dir == "" {
		return none, fmt.Errorf("the OSV service did not answer (%s); --osv-db works offline", logged.first)
	} else if logged.first != "" {
		return none, errors.New(logged.first)
	}
	return results, nil
}

// errorLog keeps the first error that osv-scanner logs.
type errorLog struct {
	slog.Handler
	once  sync.Once
	first string
}

func (*errorLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (l *errorLog) Handle(_ context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		_, cause, _ := strings.Cut(record.Message, ") ") // after the name of the plugin
		l.once.Do(func() { l.first = strings.Join(strings.Fields(cmp.Or(cause, record.Message)), " ") })
	}
	return nil
}

// cancellable refuses new requests once the run is over, since osv-scanner takes no context.
type cancellable struct {
	ctx  context.Context
	next http.RoundTripper
}

func (c cancellable) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.next.RoundTrip(request)
}
