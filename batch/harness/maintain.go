package harness

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/advisory"
	"github.com/fleetproof/fleetproof/batch/harness/internal/checkout"
	"github.com/fleetproof/fleetproof/batch/harness/internal/environment/server"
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
	// Warning is something to see to, though runs work.
	Warning string `json:"warning,omitempty"`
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
	all = append(all, findServers(ctx)...)
	advisories, err := tryAdvisories(ctx, config)
	note("advisories", advisories.Detail, err)
	all[len(all)-1].Warning = advisories.Warning
	if config, err = config.withDefaults(); !note("cache", config.Cache, err) {
		return all
	}
	all[len(all)-1].Detail, all[len(all)-1].Warning = config.describeCache()
	h := &Harness{config: config}
	if config.Model.URL+config.Model.Settings.ID != "" {
		note("model", config.Model.Settings.ID+" answers", h.tryModel(ctx))
	}
	h.signer, _, err = config.openKeys()
	detail := config.SigningKey + "; give readers " + config.publicKey()
	if config.Keyless != (evidence.Keyless{}) {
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

// findServers asks for none, since only some repositories' tests need one.
func findServers(ctx context.Context) (all []Diagnosis) {
	for _, kind := range server.Kinds {
		missing := "not installed; for tests that need it, " + kind.Install
		all = append(all, Diagnosis{Name: kind.Name, OK: true, Detail: cmp.Or(kind.Find(ctx).Version, missing)})
	}
	return all
}

// tryAdvisories also warns of old data, which does not keep a run from working.
func tryAdvisories(ctx context.Context, config Config) (d Diagnosis, err error) {
	source, err := advisory.Open(config.OSVDatabase, databases())
	if err != nil {
		return d, err
	}
	present, err := source.Databases()
	if err != nil {
		return d, err
	}
	lookup := source.Lookup(ctx, []runs.Item{{Package: runs.StandardLibrary, Version: "1.22.0", Ecosystem: append(present, runs.Database{Ecosystem: databases()[0]})[0].Ecosystem}})
	if lookup.Status != runs.Pass {
		return d, fmt.Errorf("a lookup failed: %s", lookup.Error)
	}
	var dates []string
	for _, database := range present {
		date := "no date"
		if !database.Newest.IsZero() {
			date = database.Newest.Format(time.DateOnly)
		}
		dates = append(dates, database.Ecosystem+" ("+date+")")
	}
	if d.Detail = lookup.Source; len(dates) > 0 {
		d.Detail = "offline data for " + strings.Join(dates, ", ")
	}
	config.markOld(present)
	d.Warning = strings.Join(report.Warnings(&runs.Run{Lookup: &runs.Lookup{Status: runs.Pass, Databases: present}}), "; ")
	return d, nil
}
