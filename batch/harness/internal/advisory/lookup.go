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

// A Source is OSV's service, or a folder of its databases.
type Source struct {
	dir       string
	databases map[string]Database
	transport http.RoundTripper
}

// Open checks the database of each ecosystem in dir. An empty dir means the service.
func Open(dir string, ecosystems []string) (*Source, error) {
	source := &Source{dir: dir, databases: map[string]Database{}, transport: http.DefaultTransport}
	if dir == "" {
		return source, nil
	}
	for _, ecosystem := range ecosystems {
		database, err := openDatabase(dir, ecosystem)
		if err != nil {
			return nil, err
		}
		source.databases[ecosystem] = database
	}
	return source, nil
}

// Describe names the source without saying where it lies on this machine.
func (s *Source) Describe(ecosystem string) string {
	if s.dir == "" {
		return "the OSV service"
	}
	return fmt.Sprintf("an offline OSV database of %d records", s.databases[ecosystem].Records)
}

// Lookup finds the advisories of exact versions. A failure is in the record, never an empty list.
func (s *Source) Lookup(ctx context.Context, ecosystem string, items []runs.Item) runs.Lookup {
	lookup := runs.Lookup{Status: runs.Pass, Source: s.Describe(ecosystem), Digest: s.databases[ecosystem].Digest}
	var err error
	if lookup.Advisories, err = s.find(ctx, ecosystem, items); err != nil {
		lookup.Status, lookup.Error, lookup.Advisories = runs.Fail, err.Error(), nil
	}
	return lookup
}

func (s *Source) find(ctx context.Context, ecosystem string, items []runs.Item) ([]runs.Advisory, error) {
	if len(items) == 0 {
		return nil, errors.New("no dependency was resolved, so there was nothing to look up")
	}
	var query models.PackageSource
	for _, item := range items {
		if record := s.databases[ecosystem].unreadable[item.Package]; record != "" {
			return nil, fmt.Errorf("the record %s is about %s, and is in a form that this version cannot read", record, item.Package)
		}
		query.Packages = append(query.Packages, models.PackageVulns{Package: models.PackageInfo{Name: item.Package, Version: item.Version, Ecosystem: ecosystem}})
	}
	results, err := s.scan(ctx, query)
	if err != nil {
		return nil, err
	}
	// The file can be replaced while a batch runs; the record must name what was read.
	if s.dir != "" {
		if zipped, err := os.ReadFile(DatabaseFile(s.dir, ecosystem)); err != nil || runs.Digest(zipped) != s.databases[ecosystem].Digest {
			return nil, errors.New("the advisory database changed after it was checked")
		}
	}
	return advisoriesOf(results, items)
}

// osv-scanner has one logger for the process, and reports a failed lookup only there.
var scanning sync.Mutex

// scan hands osv-scanner the list that the ecosystem's own resolver gave, in a
// folder of its own, where no osv-scanner.toml of the repository can hide anything.
func (s *Source) scan(ctx context.Context, query models.PackageSource) (models.VulnerabilityResults, error) {
	var none models.VulnerabilityResults
	dir, err := os.MkdirTemp("", "fleetproof-osv-")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(dir)
	list := filepath.Join(dir, "osv-scanner.json")
	encoded, err := json.Marshal(models.VulnerabilityResults{Results: []models.PackageSource{query}})
	if err == nil {
		err = os.WriteFile(list, encoded, 0o600)
	}
	if err != nil {
		return none, err
	}

	scanning.Lock()
	defer scanning.Unlock()
	logged := &errorLog{Handler: slog.DiscardHandler}
	osvscanner.SetLogger(logged)
	results, err := osvscanner.DoScan(osvscanner.ScannerActions{
		LockfilePaths: []string{"osv-scanner:" + list}, ShowAllPackages: true, ShowAllVulns: true,
		CompareOffline: s.dir != "", PluginNetworkDisabled: s.dir != "", LocalDBPath: s.dir,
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
