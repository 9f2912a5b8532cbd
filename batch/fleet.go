package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// A Fleet is fleet.yaml, with its paths resolved against the file's folder. docs/fleet.schema.json describes each key.
type Fleet struct {
	Repositories []Repository             `yaml:"repositories"`
	Discover     []Source                 `yaml:"discover,omitempty"`
	Defaults     Settings                 `yaml:"defaults,omitempty"`
	Parallel     int                      `yaml:"parallel,omitempty"`
	Deadline     Duration                 `yaml:"deadline,omitempty"`
	Retries      *int                     `yaml:"retries,omitempty"`
	Keep         string                   `yaml:"keep,omitempty"`
	Gate         Gate                     `yaml:"gate,omitempty"`
	Schedule     Schedule                 `yaml:"schedule,omitempty"`
	Temporal     Temporal                 `yaml:"temporal,omitempty"`
	Runs         string                   `yaml:"runs,omitempty"`
	Site         string                   `yaml:"site,omitempty"`
	SiteEvidence string                   `yaml:"site_evidence,omitempty"`
	BaseURL      string                   `yaml:"base_url,omitempty"`
	Theme        string                   `yaml:"theme,omitempty"`
	StandsFor    Duration                 `yaml:"stands_for,omitempty"`
	OSVDatabase  string                   `yaml:"osv_db,omitempty"`
	Fixes        string                   `yaml:"fixes,omitempty"`
	Sandbox      string                   `yaml:"sandbox,omitempty"`
	SandboxImage string                   `yaml:"sandbox_image,omitempty"`
	SigningKey   string                   `yaml:"signing_key,omitempty"`
	TrustedKeys  []string                 `yaml:"trusted_keys,omitempty"`
	Signers      []evidence.TrustedSigner `yaml:"signers,omitempty"`
	Keyless      evidence.Keyless         `yaml:"keyless,omitempty"`
	Model        Model                    `yaml:"model,omitempty"`
	Forges       []harness.Forge          `yaml:"forges,omitempty"`
	Overlay      string                   `yaml:"overlay,omitempty"`
	ReofferAfter Duration                 `yaml:"reoffer_after,omitempty"`
	Toolchains   []string                 `yaml:"toolchains,omitempty"`
	OSVMaxAge    *Duration                `yaml:"osv_max_age,omitempty"`
	CacheLimit   *Size                    `yaml:"cache_limit,omitempty"`
	FoldAfter    *Duration                `yaml:"fold_after,omitempty"`
	Decisions    string                   `yaml:"decisions,omitempty"`
	FixWithin    Deadlines                `yaml:"fix_within,omitempty"`
	Notify       []Recipient              `yaml:"notify,omitempty"`
	SMTP         SMTP                     `yaml:"smtp,omitempty"`
	dir, file    string
}

// A Repository is one entry of a fleet file, or one that was discovered. It has the defaults filled in.
type Repository struct {
	URL      string `yaml:"url"`
	Name     string `yaml:"name,omitempty"`
	Settings `yaml:",inline"`
	Formerly []string `yaml:"formerly,omitempty"`
}

func (r Repository) names() []string { return append([]string{r.Name}, r.Formerly...) }

// Settings can be given for one repository, for a source of them, and as defaults.
type Settings struct {
	Team            string            `yaml:"team,omitempty"`
	Ref             string            `yaml:"ref,omitempty"`
	Dir             string            `yaml:"dir,omitempty"`
	Tags            []string          `yaml:"tags,omitempty"`
	Target          string            `yaml:"target,omitempty"`
	Budget          string            `yaml:"budget,omitempty"`
	ProofBudget     *Duration         `yaml:"proof_budget,omitempty"`
	UpgradeBudget   *Duration         `yaml:"upgrade_budget,omitempty"`
	Deadline        *Duration         `yaml:"deadline,omitempty"`
	RerunAfter      *Duration         `yaml:"rerun_after,omitempty"`
	WriteUp         string            `yaml:"write_up,omitempty"`
	Propose         *bool             `yaml:"propose,omitempty"`
	MaxRequestLines int               `yaml:"max_request_lines,omitempty"`
	Env             map[string]string `yaml:"env,omitempty"`
	Setup           []string          `yaml:"setup,omitempty"`
	Services        []string          `yaml:"services,omitempty"`
	OwnDecisions    *bool             `yaml:"own_decisions,omitempty"`
}

func (s Settings) or(defaults Settings) Settings {
	s.Team, s.Ref, s.Dir = cmp.Or(s.Team, defaults.Team), cmp.Or(s.Ref, defaults.Ref), cmp.Or(s.Dir, defaults.Dir)
	s.Budget, s.WriteUp = cmp.Or(s.Budget, defaults.Budget), cmp.Or(s.WriteUp, defaults.WriteUp)
	s.Deadline, s.RerunAfter = cmp.Or(s.Deadline, defaults.Deadline), cmp.Or(s.RerunAfter, defaults.RerunAfter)
	s.Target, s.ProofBudget = cmp.Or(s.Target, defaults.Target), cmp.Or(s.ProofBudget, defaults.ProofBudget)
	s.Propose, s.MaxRequestLines = cmp.Or(s.Propose, defaults.Propose), cmp.Or(s.MaxRequestLines, defaults.MaxRequestLines)
	s.OwnDecisions, s.UpgradeBudget = cmp.Or(s.OwnDecisions, defaults.OwnDecisions), cmp.Or(s.UpgradeBudget, defaults.UpgradeBudget)
	if s.Tags == nil {
		s.Tags = defaults.Tags
	}
	if s.Env == nil {
		s.Env = defaults.Env
	}
	if s.Setup == nil {
		s.Setup = defaults.Setup
	}
	if s.Services == nil {
		s.Services = defaults.Services
	}
	return s
}

// SettingsOf returns those of a listed repository, and for any other the defaults.
func (f *Fleet) SettingsOf(name string) Settings {
	if i := slices.IndexFunc(f.Repositories, func(r Repository) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
		return f.Repositories[i].Settings
	}
	return f.Defaults
}

// Complete gives a run the settings that its own arguments leave open.
func (s Settings) Complete(args *runs.Args) {
	own := Settings{Dir: args.Dir, Tags: args.Tags, Budget: args.Budget, Target: args.Target, Env: args.Env, Setup: args.Setup, Services: args.Services}.or(s)
	args.Dir, args.Tags, args.Budget, args.Target = own.Dir, own.Tags, own.Budget, own.Target
	args.Env, args.Setup, args.Services = own.Env, own.Setup, own.Services
}

// ProofTime is how long one run may spend on attempts at proofs.
func (s Settings) ProofTime() *time.Duration {
	return new(time.Duration(*cmp.Or(s.ProofBudget, new(defaultProofBudget))))
}

// UpgradeTime is how long one run may spend on rehearsing upgrades.
func (s Settings) UpgradeTime() *time.Duration {
	return new(time.Duration(*cmp.Or(s.UpgradeBudget, new(defaultUpgradeBudget))))
}

// A Source is a place to discover repositories. It has one of Folders, GitHub and GitLab.
type Source struct {
	Folders  string   `yaml:"folders,omitempty"`
	GitHub   string   `yaml:"github,omitempty"`
	GitLab   string   `yaml:"gitlab,omitempty"`
	API      string   `yaml:"api,omitempty"`
	TokenEnv string   `yaml:"token_env,omitempty"`
	SSH      bool     `yaml:"ssh,omitempty"`
	Archived bool     `yaml:"archived,omitempty"`
	Forks    bool     `yaml:"forks,omitempty"`
	Include  []string `yaml:"include,omitempty"`
	Exclude  []string `yaml:"exclude,omitempty"`
	Settings `yaml:",inline"`
}

// Schedule says when `fleetproof schedule` starts batches.
type Schedule struct {
	Cron     string `yaml:"cron"`
	TimeZone string `yaml:"time_zone,omitempty"`
}

// Temporal spreads a batch over machines, if it has an Address.
type Temporal struct {
	Address          string   `yaml:"address"`
	Store            string   `yaml:"store"`
	Namespace        string   `yaml:"namespace,omitempty"`
	TaskQueue        string   `yaml:"task_queue,omitempty"`
	TLS              bool     `yaml:"tls,omitempty"`
	HeartbeatTimeout Duration `yaml:"heartbeat_timeout,omitempty"`
}

// Defaults of the settings.
const (
	defaultParallel      = 2
	defaultRetries       = 2
	defaultDeadline      = Duration(time.Hour)
	defaultProofBudget   = Duration(5 * time.Minute)
	defaultUpgradeBudget = Duration(10 * time.Minute)
	defaultRerunAfter    = Duration(7 * 24 * time.Hour)
)

// Workers is how many runs one process performs at a time.
func (f *Fleet) Workers() int { return cmp.Or(f.Parallel, defaultParallel) }

// RetriesAllowed is how often a run is tried again after a passing fault.
func (f *Fleet) RetriesAllowed() int { return *cmp.Or(f.Retries, new(defaultRetries)) }

// A Duration is written as 90s, 45m, 1h30m or 7d.
type Duration time.Duration

// ParseDuration reads a Duration. Only zero needs no unit.
func ParseDuration(text string) (Duration, error) {
	parsed, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		parsed = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("%q is not a length of time; write one such as 45m, 1h30m or 7d", text)
	}
	return Duration(parsed), nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(node *yaml.Node) (err error) {
	if *d, err = ParseDuration(node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}
