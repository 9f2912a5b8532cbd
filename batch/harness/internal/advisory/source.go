package advisory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/runs"
)

// A Source is OSV's service, or a folder of its databases.
type Source struct {
	dir       string
	transport http.RoundTripper
	mu        sync.Mutex
	databases map[string]*database
}

// Open checks the databases in dir of the usual ecosystems; any other is checked when first needed.
// A folder need not have them all, but must have some database. An empty dir means the service.
func Open(dir string, usual []string) (*Source, error) {
	source := &Source{dir: dir, databases: map[string]*database{}, transport: http.DefaultTransport}
	if dir == "" {
		return source, nil
	}
	present := Present(dir)
	for _, ecosystem := range usual {
		if len(present) == 0 || slices.Contains(present, ecosystem) {
			if _, err := source.database(ecosystem); err != nil {
				return nil, err
			}
		}
	}
	return source, nil
}

// database indexes a file again once it is replaced, since a worker outlives many updates. The caller holds mu, or is Open.
func (s *Source) database(ecosystem string) (*database, error) {
	if d := s.databases[ecosystem]; d != nil {
		if d.current(DatabaseFile(s.dir, ecosystem)) {
			return d, nil
		}
		d.file.Close()
		delete(s.databases, ecosystem)
	}
	d, err := openDatabase(s.dir, ecosystem)
	if err == nil {
		s.databases[ecosystem] = d
	}
	return d, err
}

// Lookup finds the advisories of exact versions. A failure is in the record, never an empty list.
func (s *Source) Lookup(ctx context.Context, items []runs.Item) runs.Lookup {
	byEcosystem := map[string][]runs.Item{}
	for _, item := range items {
		byEcosystem[item.Ecosystem] = append(byEcosystem[item.Ecosystem], item)
	}
	lookup := runs.Lookup{Status: runs.Pass, Source: "the OSV service", Advisories: []runs.Advisory{}}
	var records int
	var digests []string
	for _, ecosystem := range slices.Sorted(maps.Keys(byEcosystem)) {
		advisories, d, err := s.find(ctx, ecosystem, byEcosystem[ecosystem])
		if err != nil {
			lookup.Gaps = append(lookup.Gaps, runs.Gap{Subject: "the advisories for " + ecosystem, Reason: err.Error()})
		} else if d != nil {
			records, digests = records+d.records, append(digests, d.digest)
		}
		lookup.Advisories = append(lookup.Advisories, advisories...)
	}
	if s.dir != "" {
		lookup.Source, lookup.Digest = fmt.Sprintf("an offline OSV database of %d records", records), strings.Join(digests, " ")
	}
	if len(lookup.Gaps) < len(byEcosystem) {
		return lookup
	}
	failure := errors.New("no dependency was resolved, so there was nothing to look up")
	if len(lookup.Gaps) > 0 {
		failure = errors.New(lookup.Gaps[0].Reason)
	}
	return runs.Lookup{Status: runs.Fail, Error: failure.Error(), Source: lookup.Source}
}

func (s *Source) find(ctx context.Context, ecosystem string, items []runs.Item) (_ []runs.Advisory, d *database, err error) {
	var excerpt []byte
	if s.dir != "" {
		s.mu.Lock()
		if d, err = s.database(ecosystem); err == nil {
			excerpt, err = d.excerpt(items)
		}
		s.mu.Unlock()
		if err != nil {
			return nil, nil, err
		}
	}
	results, err := s.scan(ctx, ecosystem, items, excerpt)
	if err != nil {
		return nil, nil, err
	}
	advisories, err := advisoriesOf(results, items)
	return advisories, d, err
}
