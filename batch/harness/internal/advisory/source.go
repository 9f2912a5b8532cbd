package advisory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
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
	lookup := runs.Lookup{Status: runs.Pass, Source: "the OSV service", Advisories: []runs.Advisory{}}
	byEcosystem := map[string][]runs.Item{}
	for _, item := range items {
		if IsVersion(item.Ecosystem, item.Version) {
			byEcosystem[item.Ecosystem] = append(byEcosystem[item.Ecosystem], item)
		} else {
			lookup.Gaps = append(lookup.Gaps, runs.Gap{Subject: subjectOf(item.Package + " " + item.Version), Reason: fmt.Sprintf("%q is not a version that the advisories of %s can be compared with", item.Version, item.Package)})
		}
	}
	answered := false
	var records int
	var digests []string
	for _, ecosystem := range slices.Sorted(maps.Keys(byEcosystem)) {
		advisories, d, err := s.find(ctx, ecosystem, byEcosystem[ecosystem])
		if err != nil {
			lookup.Gaps = append(lookup.Gaps, fault.Gap(subjectOf(ecosystem), err))
		} else if d != nil {
			records, digests = records+d.records, append(digests, d.digest)
			lookup.Databases = append(lookup.Databases, d.describe(ecosystem))
		}
		lookup.Advisories, answered = append(lookup.Advisories, advisories...), answered || err == nil
	}
	if s.dir != "" {
		lookup.Source, lookup.Digest = fmt.Sprintf("an offline OSV database of %d records", records), strings.Join(digests, " ")
	}
	if answered {
		return lookup
	}
	failure := errors.New("no dependency was resolved, so there was nothing to look up")
	if len(lookup.Gaps) > 0 {
		var reasons []string
		for _, gap := range lookup.Gaps {
			reasons = append(reasons, gap.Reason)
		}
		failure = errors.New(strings.Join(slices.Compact(reasons), "; "))
	}
	passing := slices.ContainsFunc(lookup.Gaps, func(gap runs.Gap) bool { return gap.Passing })
	return runs.Lookup{Status: runs.Fail, Error: failure.Error(), Passing: passing, Source: lookup.Source}
}

func subjectOf(what string) string { return "the advisories for " + what }

// Answers reports whether a lookup says anything about an item.
func Answers(lookup runs.Lookup, item runs.Item) bool {
	return lookup.Status == runs.Pass && !slices.ContainsFunc(lookup.Gaps, func(gap runs.Gap) bool {
		return gap.Subject == subjectOf(item.Ecosystem) || gap.Subject == subjectOf(item.Package+" "+item.Version)
	})
}

// Databases describes all that the folder has.
func (s *Source) Databases() (all []runs.Database, err error) {
	if s.dir == "" {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ecosystem := range Present(s.dir) {
		d, err := s.database(ecosystem)
		if err != nil {
			return nil, err
		}
		all = append(all, d.describe(ecosystem))
	}
	return all, nil
}

func (d *database) describe(ecosystem string) runs.Database {
	return runs.Database{Ecosystem: ecosystem, Newest: d.newest.UTC().Truncate(time.Second)}
}

func (s *Source) find(ctx context.Context, ecosystem string, items []runs.Item) (_ []runs.Advisory, d *database, err error) {
	if !Covers(ecosystem) {
		return nil, nil, fmt.Errorf("OSV has no advisories for %s, so its packages are only listed", cmp.Or(ecosystem, "this ecosystem"))
	}
	if s.dir == "" {
		found, err := s.matchOnline(ctx, items)
		return advisoriesOf(found, items), nil, err
	}
	var excerpt []byte
	s.mu.Lock()
	if d, err = s.database(ecosystem); err == nil {
		excerpt, err = d.excerpt(ecosystem, items)
	}
	s.mu.Unlock()
	if err != nil {
		return nil, nil, err
	}
	found, err := matchOffline(ctx, ecosystem, items, excerpt)
	return advisoriesOf(found, items), d, err
}
