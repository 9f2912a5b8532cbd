package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/cmd/fleetproof/internal/progress"
	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/site"
)

func whoCommand() *cli.Command {
	return &cli.Command{
		Name: "who", Usage: "say who uses a package, from the stored runs", ArgsUsage: "PACKAGE[@RANGE]", Before: operands,
		Flags: trustFlags(runsFlag(), fleetFlag(), jsonFlag(), cacheFlag(),
			&cli.StringFlag{Name: "out", Usage: "use the index of the site in `DIR`, if it is up to date", DefaultText: defaultSite}),
		Action: whoUses,
	}
}

func whoUses(c *cli.Context) error {
	query, err := report.ParseQuery(c.Args().First())
	if err != nil {
		return usage(err)
	}
	fleet, err := optionalFleet(c)
	if err != nil {
		return err
	}
	options, err := readingOptions(c, fleet)
	if err != nil {
		return err
	}
	users, err := site.Who(c.Context, options, query)
	if err != nil {
		return err
	}
	return printResult(c, users, slices.Concat(tableOfUses(users.Uses), aboutUsers(users, c.Args().First())))
}

func tableOfUses(uses []report.Use) []string {
	if len(uses) == 0 {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REPOSITORY\tVERSION\tECOSYSTEM\tTEAM\tNEEDED IN\tCOMES IN THROUGH")
	for _, use := range uses {
		if use.Uncompared {
			use.Version += " (cannot be compared)"
		}
		if use.LastKnown != "" {
			use.Version += " (last known on " + use.LastKnown + ")"
		}
		cells := []string{use.Repository, use.Version, use.Ecosystem, use.Team, use.Scope, use.Path}
		for i := range cells {
			cells[i] = progress.Plain(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // it writes to memory
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
}

func aboutUsers(users site.Users, asked string) []string {
	const mostDoubts = 10
	repositories := map[string]bool{}
	for _, use := range users.Uses {
		repositories[use.Repository] = true
	}
	lines := []string{fmt.Sprintf("%s is known to be in %d of %s.", asked, len(repositories), report.Count(users.Repositories, "repository"))}
	if n := len(users.Doubts); n > 0 {
		lines = append(lines, fmt.Sprintf("The answer is partial, since not all packages of %s are known:", report.Count(n, "repository")))
	}
	for i, name := range slices.Sorted(maps.Keys(users.Doubts)) {
		if i == mostDoubts {
			return append(lines, fmt.Sprintf("  and %d more, which --json lists", len(users.Doubts)-i))
		}
		lines = append(lines, "  "+name+": "+users.Doubts[name])
	}
	return lines
}
