package advisory

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	cpb "github.com/google/osv-scalibr/binary/proto/config_go_proto"
	"github.com/google/osv-scalibr/enricher"
	"github.com/google/osv-scalibr/enricher/vulnmatch/osvdev"
	"github.com/google/osv-scalibr/enricher/vulnmatch/osvlocal"
	"github.com/google/osv-scalibr/extractor"
	"github.com/google/osv-scalibr/inventory"
	"github.com/google/osv-scalibr/log"
	"github.com/google/osv-scalibr/plugin/config"
	"github.com/ossf/osv-schema/bindings/go/osvschema"
	"osv.dev/bindings/go/api"
	service "osv.dev/bindings/go/osvdev"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

// matches has the records that affect each item, in the items' order.
type matches [][]*osvschema.Vulnerability

func match(ctx context.Context, matcher enricher.Enricher, items []runs.Item, spell func(ecosystem, name string) string) (matches, error) {
	var asked inventory.Inventory
	position := map[*extractor.Package]int{}
	for i, item := range items {
		p := &extractor.Package{Name: spell(item.Ecosystem, item.Package), Version: item.Version, PURLType: covered[item.Ecosystem]}
		asked.Packages, position[p] = append(asked.Packages, p), i
	}
	if err := errors.Join(matcher.Enrich(ctx, nil, &asked), ctx.Err()); err != nil {
		return nil, err
	}
	found := make(matches, len(items))
	for _, m := range asked.PackageVulns {
		found[position[m.Package]] = append(found[position[m.Package]], m.Vulnerability)
	}
	return found, nil
}

// matchOffline looks in an excerpt of one ecosystem's database.
func matchOffline(ctx context.Context, ecosystem string, items []runs.Item, excerpt []byte) (matches, error) {
	dir, err := os.MkdirTemp("", "fleetproof-osv-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	zipped := DatabaseFile(dir, ecosystem)
	if err := errors.Join(os.MkdirAll(filepath.Dir(zipped), 0o700), os.WriteFile(zipped, excerpt, 0o600)); err != nil {
		return nil, err
	}
	settings := &cpb.PluginSpecificConfig{Config: &cpb.PluginSpecificConfig_Osvlocal{Osvlocal: &cpb.OSVLocalConfig{LocalPath: dir}}}
	matcher, err := osvlocal.New(&config.PluginConfig{ProtoConfig: &cpb.PluginConfig{PluginSpecific: []*cpb.PluginSpecificConfig{settings}}, ClientFactories: unusedClient{}})
	if err != nil {
		return nil, err
	}
	return match(ctx, matcher, items, normalName)
}

// The offline matcher insists on a client, which it uses only when told to download.
type unusedClient struct{ config.ClientFactories }

func (unusedClient) HTTPClient() *http.Client { return &http.Client{} }

func (s *Source) matchOnline(ctx context.Context, items []runs.Item) (matches, error) {
	client := service.DefaultClient()
	client.HTTPClient, client.Config.UserAgent = &http.Client{Transport: s.transport, Timeout: 2 * time.Minute}, "fleetproof"
	found, err := match(ctx, osvdev.NewWithClient(counting{client}, 0), items, func(_, name string) string { return name })
	if err != nil {
		return nil, fault.Passing(fmt.Errorf("the OSV service did not answer (%w); --osv-db works offline", err))
	}
	return found, nil
}

// counting refuses a short answer, which would read as no advisories for the rest.
type counting struct{ *service.OSVClient }

func (c counting) QueryBatch(ctx context.Context, queries []*api.Query) (*api.BatchVulnerabilityList, error) {
	answer, err := c.OSVClient.QueryBatch(ctx, queries)
	if err == nil && len(answer.GetResults()) != len(queries) {
		return nil, fmt.Errorf("it gave %d results for %d packages", len(answer.GetResults()), len(queries))
	}
	return answer, err
}

// scalibr has one logger for the process, which writes to stderr.
func init() { log.SetLogger(silent{}) }

type silent struct{}

func (silent) Errorf(string, ...any) {}
func (silent) Warnf(string, ...any)  {}
func (silent) Infof(string, ...any)  {}
func (silent) Debugf(string, ...any) {}
func (silent) Error(...any)          {}
func (silent) Warn(...any)           {}
func (silent) Info(...any)           {}
func (silent) Debug(...any)          {}
