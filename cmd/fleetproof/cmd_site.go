package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/site"
)

func outFlag() cli.Flag {
	return &cli.StringFlag{Name: "out", Usage: "write the site to `DIR`", DefaultText: defaultSite}
}

func siteCommand() *cli.Command {
	return &cli.Command{
		Name: "site", Usage: "build the site from the run folders", Before: operands,
		Flags: trustFlags(
			outFlag(), &cli.StringFlag{Name: "base-url", Usage: "the `URL` where the site will be served, for canonical links"},
			&cli.StringFlag{Name: "theme", Usage: "replace the theme's files by those in `DIR`"},
			&cli.StringFlag{Name: "serve", Usage: "then preview it at the loopback `ADDR`, such as localhost:8080"},
			choice(&cli.StringFlag{Name: "evidence", Usage: "which of the runs' files to publish"}, site.EvidenceSafe, site.EvidenceAll, site.EvidenceNone),
			setting("osv-db", "take the lists of exploited flaws from `DIR`", "the fleet file's, or the one in the cache"),
			runsFlag(), fleetFlag(), cacheFlag(),
		),
		Action: buildSite,
	}
}

func buildSite(c *cli.Context) error {
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	options, err := siteOptions(c, fleet)
	if err != nil {
		return err
	}
	options.Judge = func(estate report.Estate) { warn(c, estate.IdleDecisions()...) }
	if !c.IsSet("serve") {
		index, err := renderSite(c.Context, options)
		if err == nil {
			fmt.Fprintln(c.App.Writer, "The site is at", index)
		}
		return err
	}
	// Listening first reports a bad address before a long build.
	listener, err := site.Listen(c.Context, c.String("serve"))
	if err != nil {
		return usage(err)
	}
	defer listener.Close()
	if _, err := renderSite(c.Context, options); err != nil {
		return err
	}
	fmt.Fprintf(c.App.Writer, "The site is at http://%s/ until you press Ctrl-C\n", listener.Addr())
	return site.Serve(c.Context, listener, options.Out)
}

// renderSite lets the heap grow to four times its live size before a collection, where Go's default is twice.
// A build keeps little of what it allocates, so that saves a tenth of its time.
func renderSite(ctx context.Context, options site.Options) (string, error) {
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(300))
	}
	return site.Build(ctx, options)
}

// siteOptions also reads the decisions and the lists of exploits.
func siteOptions(c *cli.Context, fleet *batch.Fleet) (site.Options, error) {
	options, err := readingOptions(c, fleet)
	if err != nil {
		return options, err
	}
	if options.BaseURL != "" && !isWebAddress(options.BaseURL) {
		return options, usage(fmt.Errorf("the base URL %q is not an address such as https://example.com/fleet", options.BaseURL))
	}
	if options.Security, err = fleet.Security(); err != nil {
		return options, usage(err)
	}
	options.Security.Exploits, err = configOf(c, fleet).Exploits()
	return options, usage(err)
}

// isWebAddress also takes a path from the top of any host.
func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Host != "" && slices.Contains([]string{"http", "https", ""}, parsed.Scheme) ||
		parsed.Scheme == "" && strings.HasPrefix(parsed.Path, "/"))
}

// readingOptions are enough to read the runs.
func readingOptions(c *cli.Context, fleet *batch.Fleet) (site.Options, error) {
	policy, err := configOf(c, fleet).Policy()
	writeUps := map[string]string{}
	for _, r := range fleet.Repositories {
		writeUps[r.Name] = r.WriteUp
	}
	return site.Options{
		Runs: configOf(c, fleet).Runs, Out: cmp.Or(c.String("out"), fleet.Site, defaultSite), BaseURL: cmp.Or(c.String("base-url"), fleet.BaseURL),
		Theme: cmp.Or(c.String("theme"), fleet.Theme), Evidence: cmp.Or(c.String("evidence"), fleet.SiteEvidence),
		WriteUps: writeUps, StandsFor: time.Duration(fleet.StandsFor), Policy: policy, Cache: configOf(c, fleet).CacheFolder(),
	}, usage(err)
}
