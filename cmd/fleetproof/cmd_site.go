package main

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/site"
)

func outFlag() cli.Flag {
	return &cli.StringFlag{Name: "out", Usage: "write the site to `DIR`", DefaultText: defaultSite}
}

func siteCommand() *cli.Command {
	return &cli.Command{
		Name: "site", Usage: "build the site from the run folders", Before: operands,
		Flags: []cli.Flag{
			outFlag(), &cli.StringFlag{Name: "base-url", Usage: "the `URL` where the site will be served, for canonical links"},
			runsFlag(), fleetFlag(), keyFlag(),
		},
		Action: func(c *cli.Context) error {
			fleet, err := optionalFleet(c)
			if err != nil {
				return err
			}
			options, err := siteOptions(c, fleet)
			if err != nil {
				return err
			}
			index, err := site.Build(c.Context, options)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(c.App.Writer, "The site is at", index)
			return err
		},
	}
}

func siteOptions(c *cli.Context, fleet *batch.Fleet) (site.Options, error) {
	keys, err := evidence.ReadPublicKeys(append(c.StringSlice("key"), fleet.TrustedKeys...))
	return site.Options{
		Runs: configOf(c, fleet).Runs, Out: cmp.Or(c.String("out"), fleet.Site, defaultSite), BaseURL: c.String("base-url"), TrustedKeys: keys,
	}, usage(err)
}
