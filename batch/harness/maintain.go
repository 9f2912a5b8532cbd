package harness

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

// A Diagnosis is one thing that runs need, and whether this machine has it.
type Diagnosis struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Diagnose tries everything that a run needs, and carries on past a failure.
func Diagnose(ctx context.Context, config Config) []Diagnosis {
	var all []Diagnosis
	note := func(name, detail string, err error) bool {
		if err != nil {
			detail = err.Error()
		}
		all = append(all, Diagnosis{Name: name, OK: err == nil, Detail: detail})
		return err == nil
	}
	version, err := checkout.GitVersion(ctx)
	note("git", version, err)
	all = append(all, tryToolchains(ctx, config.Toolchains)...)
	detail, err := tryAdvisories(ctx, config.OSVDatabase)
	note("advisories", detail, err)
	if config, err = config.withDefaults(); !note("cache", config.Cache, err) {
		return all
	}
	h := &Harness{config: config}
	if config.Model.URL+config.Model.Settings.ID != "" {
		note("model", config.Model.Settings.ID+" answers", h.tryModel(ctx))
	}
	h.signer, _, err = config.openKeys()
	if detail = config.SigningKey + "; give readers " + config.publicKey(); config.Keyless != (evidence.Keyless{}) {
		detail = "none: signing is keyless, and its services were not tried"
	}
	signs := note("signing key", detail, err)
	if h.sandbox, err = backend.Open(ctx, config.Sandbox, config.SandboxImage); err != nil {
		note("sandbox", "", err)
	} else if note("sandbox", h.sandbox.Identity().Version, nil) && signs {
		record, err := h.checkSelf(ctx, config.workFolder())
		note("self-check", report.Count(len(record.Checks), "register check")+" and the sandbox probe pass", err)
	}
	return all
}

// tryToolchains asks only for one, since an estate need not have every language.
func tryToolchains(ctx context.Context, listed []string) []Diagnosis {
	var all []Diagnosis
	some := false
	for _, a := range adapters {
		detail, err := a.Check(ctx, listed)
		if some = some || err == nil; err != nil {
			detail = "its code cannot be tested: " + err.Error()
		}
		all = append(all, Diagnosis{Name: a.Ecosystem(), Detail: detail})
	}
	for i := range all {
		all[i].OK = some
	}
	return all
}

func tryAdvisories(ctx context.Context, dir string) (string, error) {
	source, err := advisory.Open(dir, databases())
	if err != nil {
		return "", err
	}
	ecosystem := databases()[0]
	if present := advisory.Present(dir); dir != "" && !slices.Contains(present, ecosystem) {
		ecosystem = present[0]
	}
	lookup := source.Lookup(ctx, []runs.Item{{Package: runs.StandardLibrary, Version: "1.22.0", Ecosystem: ecosystem}})
	if lookup.Status != runs.Pass {
		return "", fmt.Errorf("a lookup failed: %s", lookup.Error)
	}
	return lookup.Source, nil
}

// UpdateAdvisories downloads the offline databases from a mirror, or from OSV
// if from is empty: those named, or else the adapters' and any that are there.
// It returns their folder and how many records they hold.
func UpdateAdvisories(ctx context.Context, config Config, from string, ecosystems []string) (dir string, records int, err error) {
	if dir = config.OSVDatabase; dir == "" {
		if config, err = config.withDefaults(); err != nil {
			return "", 0, err
		}
		dir = filepath.Join(config.Cache, "osv")
	}
	if len(ecosystems) == 0 {
		ecosystems = slices.Concat(databases(), advisory.Present(dir))
	}
	for _, ecosystem := range slices.Compact(slices.Sorted(slices.Values(ecosystems))) {
		if filepath.Base(ecosystem) != ecosystem || !filepath.IsLocal(ecosystem) {
			return "", 0, fmt.Errorf("%q is not the name of an ecosystem, such as npm or crates.io", ecosystem)
		}
		n, err := advisory.Update(ctx, cmp.Or(from, advisory.PublicDatabases), dir, ecosystem)
		if err != nil {
			return "", 0, fmt.Errorf("updating the %s advisories: %w", ecosystem, err)
		}
		records += n
	}
	return dir, records, nil
}
