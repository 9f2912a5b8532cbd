package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/temporal"
	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

func batchFlags(others ...cli.Flag) []cli.Flag {
	others = append(others,
		&cli.StringFlag{Name: "fail-on-severity", Usage: "exit 1 if an open advisory is of `SEVERITY` or worse, or unrated: critical, high, medium or low"},
		&cli.BoolFlag{Name: "fail-on-overdue", Usage: "exit 1 if an open advisory is past its deadline"})
	return machineFlags(gateFlags(append(others, fleetFlag(), outFlag(), keepFlag(), parallelFlag(), runsFlag(), databaseFlag(), jsonFlag())...)...)
}

func batchCommand() *cli.Command {
	return &cli.Command{
		Name: "batch", Usage: "run on every repository of the fleet file, then build the site; resumes an interrupted batch", Before: operands,
		Flags: batchFlags(seedFlag(), &cli.BoolFlag{Name: "fresh", Usage: "do real work on unchanged repositories too"},
			&cli.BoolFlag{Name: "advisories-only", Usage: "only look the stored packages up again; fetch no repository"}),
		Action: func(c *cli.Context) error {
			fleet, err := loadFleet(c)
			if err != nil {
				return err
			} else if c.Bool("advisories-only") && (c.Bool("fresh") || c.IsSet("seed")) {
				return usagef("--advisories-only does no real work, so it cannot go with --fresh or --seed")
			}
			return runBatch(c, fleet, c.String("seed"))
		},
	}
}

// loadFleet reads the fleet file, and lets flags override it.
func loadFleet(c *cli.Context) (*batch.Fleet, error) {
	fleet, err := batch.Load(c.String("file"))
	if err != nil {
		return nil, usage(err)
	}
	fleet.Keep, fleet.Parallel = cmp.Or(c.String("keep"), fleet.Keep), cmp.Or(c.Int("parallel"), fleet.Parallel)
	if c.IsSet("require") || c.IsSet("no-regression") {
		fleet.Gate.Require, fleet.Gate.NoRegression = c.StringSlice("require"), c.StringSlice("no-regression")
	}
	fleet.Gate.Severity = cmp.Or(strings.ToLower(c.String("fail-on-severity")), fleet.Gate.Severity)
	if c.IsSet("fail-on-overdue") {
		fleet.Gate.Overdue = c.Bool("fail-on-overdue")
	}
	return fleet, usage(fleet.CheckGate())
}

func beginBatch(ctx context.Context, c *cli.Context, fleet *batch.Fleet, seed string, view *progress.View) (*batch.Batch, error) {
	// Mistakes in these would otherwise show only at the end of the night.
	_, seedErr := seedOf(c)
	options, err := siteOptions(c, fleet)
	if err != nil || seedErr != nil {
		return nil, cmp.Or(err, seedErr)
	}
	return batch.Begin(ctx, batch.Options{
		Fleet: fleet, Runs: configOf(c, fleet).Runs, Seed: seed, Fresh: c.Bool("fresh"), AdvisoriesOnly: c.Bool("advisories-only"),
		Security: &options.Security, Observer: view, Config: configOf(c, fleet),
		Interim: func(ctx context.Context) { _, _ = renderSite(ctx, options) }, // the build at the end reports what is wrong
	})
}

func runBatch(c *cli.Context, fleet *batch.Fleet, seed string) error {
	return runBatchWith(c, fleet, seed, c.App.ErrWriter, func(b *batch.Batch, record runs.Batch) error { return publish(c.Context, c, b, record) })
}

// runBatchWith shows a batch's progress on log, and hands its record to conclude.
func runBatchWith(c *cli.Context, fleet *batch.Fleet, seed string, log io.Writer, conclude func(*batch.Batch, runs.Batch) error) (err error) {
	var h *harness.Harness
	var cluster *temporal.Cluster
	id, published := "", false
	defer func() {
		if !published {
			tellOfEarlyEnd(c, fleet, id, err)
		}
	}()
	if fleet.Temporal.Address == "" {
		h, err = harness.Open(c.Context, configOf(c, fleet))
	} else if cluster, err = temporal.Connect(c.Context, fleet.Temporal, c.App.ErrWriter); err == nil {
		defer cluster.Close()
	}
	if err != nil {
		return usage(err)
	}
	view := progress.New(log)
	defer view.Close()
	b, err := beginBatch(c.Context, c, fleet, seed, view)
	if err != nil {
		return err
	}
	defer b.Close()
	id = b.ID()
	show := func(record runs.Batch) error {
		view.Close()
		published = true
		return conclude(b, record)
	}
	if cluster != nil {
		return cluster.Run(c.Context, b, show)
	}
	if err := b.RunLocally(c.Context, h); err != nil {
		return err
	}
	return b.Finish(c.Context, show)
}

// publish builds the site, sends the messages and prints the closing summary. Its error is all that should fail the night.
func publish(ctx context.Context, c *cli.Context, b *batch.Batch, record runs.Batch) error {
	summary := struct {
		runs.Batch
		Missed []string `json:"gate_missed"`
		Site   string   `json:"site,omitempty"`
	}{Batch: record, Missed: []string{}}
	options, err := readingOptions(c, b.Fleet)
	options.Security = *b.Security
	var estate *report.Estate
	if err == nil {
		options.Judge = func(model report.Estate) { estate = &model }
		summary.Site, err = renderSite(ctx, options)
	}
	if estate != nil {
		warn(c, estate.IdleDecisions()...)
		summary.Missed = append(summary.Missed, estate.Misses(runs.Severity(b.Fleet.Gate.Severity), b.Fleet.Gate.Overdue)...)
	}
	var failures []error
	if err != nil {
		summary.Site, failures = "", append(failures, fmt.Errorf("building the site: %w", err))
	}
	lines := []string{report.BatchSentence(&record)}
	var failed []string
	for _, entry := range record.Runs {
		if entry.Status != runs.Finished {
			failed = append(failed, entry.Repository)
		}
		if entry.Status == runs.Failed {
			lines = append(lines, "  "+entry.Repository+": "+entry.Error)
		}
		if entry.Run != "" {
			summary.Missed = append(summary.Missed, b.Misses(entry)...)
		}
	}
	if len(failed) > 0 {
		failures = append(failures, fmt.Errorf("%d of %d runs did not finish: %s", len(failed), len(record.Runs), strings.Join(failed, ", ")))
	}
	for _, problem := range record.Problems {
		failures = append(failures, errors.New(progress.Plain(problem)))
	}
	if ctx.Err() == nil { // otherwise the batch will be resumed
		tell(ctx, c, b, estate, errors.Join(failures...))
	}
	lines = append(lines, record.Reviews...)
	if i := slices.IndexFunc(record.Runs, func(e runs.Entry) bool { return e.Run != "" }); i >= 0 &&
		options.Policy.Verify(runs.Examine(filepath.Join(b.Runs, record.Runs[i].Repository, record.Runs[i].Run))).Untrusted {
		fmt.Fprintln(c.App.ErrWriter, "warning: no trusted signer signed tonight's runs, so the site shows them as unknown; add their key to trusted_keys")
	}
	if summary.Site != "" {
		lines = append(lines, "The site is at "+summary.Site)
	}
	return errors.Join(append(failures, gateError(summary.Missed), printResult(c, summary, lines))...)
}
