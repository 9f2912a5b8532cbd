package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
	"github.com/fleetproof/fleetproof/runs/seed"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

const defaultFleet = "fleet.yaml"

var (
	defaultRuns = filepath.Join("out", "runs")
	defaultSite = filepath.Join("out", "site")
)

func variable(name string) []string {
	return []string{"FLEETPROOF_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
}

// setting is a flag that can also come from the environment. It has no value of
// its own by default, so that the fleet file's can stand.
func setting(name, usage, byDefault string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, DefaultText: byDefault, EnvVars: variable(name)}
}

// choice restricts a flag to some values, of which the first is the default.
func choice(flag *cli.StringFlag, values ...string) cli.Flag {
	flag.Usage += ": " + strings.Join(values, ", ")
	flag.DefaultText = values[0]
	flag.Action = func(_ *cli.Context, value string) error {
		if value != "" && !slices.Contains(values, value) {
			return usagef("--%s cannot be %q; choose one of %s", flag.Name, value, strings.Join(values, ", "))
		}
		return nil
	}
	return flag
}

func runsFlag() cli.Flag { return setting("runs", "the `DIR` of run folders", defaultRuns) }

func databaseFlag() cli.Flag {
	return setting("osv-db", "look advisories up offline, in `DIR`", "the OSV service")
}

func cacheFlag() cli.Flag {
	return setting("cache", "keep mirrors, modules and builds in `DIR`", "the user's cache folder")
}

func cacheLimitFlag() cli.Flag {
	flag := setting("cache-limit", "trim the cache to `SIZE` after a run, or never with 0", "20GB")
	flag.Action = func(_ *cli.Context, value string) error {
		if _, err := batch.ParseSize(value); err != nil && value != "" {
			return usagef("--cache-limit: %v", err)
		}
		return nil
	}
	return flag
}

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print the result as JSON", EnvVars: variable("json")}
}

func fleetFlag() cli.Flag {
	return &cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "the fleet `FILE`", Value: defaultFleet}
}

func keyFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "key", Usage: "trust the public key in `PEM`; can be repeated"}
}

// trustFlags are those of a command that says who signed a run.
func trustFlags(others ...cli.Flag) []cli.Flag {
	return append(others, keyFlag(),
		&cli.StringFlag{Name: "identity", Usage: "trust keyless signatures of this `SUBJECT`, with --issuer and --trusted-root"},
		&cli.StringFlag{Name: "issuer", Usage: "the `URL` of that identity's OpenID Connect issuer"},
		&cli.StringFlag{Name: "trusted-root", Usage: "the Sigstore trusted root `FILE` that certifies it"},
	)
}

// namedFleetFlag is for commands that stand alone unless they are given a fleet file.
func namedFleetFlag(takes string) cli.Flag {
	return &cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "take " + takes + " from the fleet `FILE`"}
}

func seedFlag() cli.Flag {
	return &cli.StringFlag{Name: "seed", Usage: "the `UUID` that decides every random choice", DefaultText: "a new one"}
}

func keepFlag() cli.Flag {
	return choice(&cli.StringFlag{Name: "keep", Usage: "offer the tests that add to the existing suite, or all"}, runs.KeepGain, runs.KeepAll)
}

func signingKeyFlag() cli.Flag {
	return setting("signing-key", "sign with the P-256 key in `FILE`, made on first use", "in the user's configuration folder")
}

func parallelFlag() cli.Flag {
	return &cli.IntFlag{Name: "parallel", Usage: "perform `N` runs at a time", DefaultText: "2", EnvVars: variable("parallel"), Action: func(_ *cli.Context, n int) error {
		if n < 1 {
			return usagef("--parallel must be at least 1")
		}
		return nil
	}}
}

// machineFlags are those of every command that opens a sandbox.
func machineFlags(others ...cli.Flag) []cli.Flag {
	return append(others,
		choice(setting("sandbox", "the sandbox", ""), backend.Auto, backend.Container, backend.Bubblewrap),
		setting("sandbox-image", "run containers on `IMAGE`", "an empty one"),
		setting("fixes", "take the fix of an advisory from ID.patch in `DIR`", ""),
		setting("model-url", "also ask the OpenAI-compatible endpoint at `URL` for tests; its key goes in FLEETPROOF_MODEL_KEY", "no model"),
		setting("model", "the `NAME` of that model", ""),
		signingKeyFlag(), cacheFlag(), cacheLimitFlag(),
	)
}

// configOf lets a flag or variable override the fleet file.
func configOf(c *cli.Context, fleet *batch.Fleet) harness.Config {
	model := fleet.Model
	model.URL, model.Name = cmp.Or(c.String("model-url"), model.URL), cmp.Or(c.String("model"), model.Name)
	signers, keyless := fleet.Signers, fleet.Keyless
	if identity := (evidence.TrustedSigner{Issuer: c.String("issuer"), Identity: c.String("identity"), TrustedRoot: c.String("trusted-root")}); identity != (evidence.TrustedSigner{}) {
		signers = append(slices.Clip(signers), identity)
	}
	if c.String("signing-key") != "" {
		keyless = evidence.Keyless{}
	}
	cacheLimit := fleet.CacheLimit
	if size, err := batch.ParseSize(c.String("cache-limit")); err == nil {
		cacheLimit = &size
	}
	return harness.Config{
		Model: model.Endpoint(), Signers: signers, Keyless: keyless, KeyPassword: os.Getenv("FLEETPROOF_KEY_PASSWORD"),
		Runs: cmp.Or(c.String("runs"), fleet.Runs, defaultRuns), OSVDatabase: cmp.Or(c.String("osv-db"), fleet.OSVDatabase),
		Sandbox: cmp.Or(c.String("sandbox"), fleet.Sandbox), SandboxImage: cmp.Or(c.String("sandbox-image"), fleet.SandboxImage),
		Fixes: cmp.Or(c.String("fixes"), fleet.Fixes), Cache: c.String("cache"), SigningKey: cmp.Or(c.String("signing-key"), fleet.SigningKey),
		TrustedKeys: append(c.StringSlice("key"), fleet.TrustedKeys...), Toolchains: fleet.Toolchains, OSVMaxAge: (*time.Duration)(fleet.OSVMaxAge),
		CacheLimit: (*int64)(cacheLimit),
	}
}

// optionalFleet is for commands that follow a fleet file if there is one.
func optionalFleet(c *cli.Context) (*batch.Fleet, error) {
	if _, err := os.Stat(c.String("file")); err != nil && !c.IsSet("file") {
		return &batch.Fleet{}, nil
	}
	fleet, err := batch.Load(c.String("file"))
	return fleet, usage(err)
}

func seedOf(c *cli.Context) (seed.Seed, error) {
	if !c.IsSet("seed") {
		return seed.New()
	}
	s, err := seed.Parse(c.String("seed"))
	return s, usage(err)
}
