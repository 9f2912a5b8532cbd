package batch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/schedule"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

// settle checks what the types cannot, resolves paths and fills in defaults.
func (f *Fleet) settle(document *yaml.Node) error {
	for _, path := range []*string{&f.Runs, &f.Site, &f.Theme, &f.OSVDatabase, &f.Fixes, &f.SigningKey, &f.Keyless.TokenFile, &f.Decisions} {
		*path = resolve(f.dir, *path)
	}
	for i, key := range f.TrustedKeys {
		f.TrustedKeys[i] = resolve(f.dir, key)
	}
	for i := range f.Toolchains {
		f.Toolchains[i] = resolve(f.dir, f.Toolchains[i])
	}
	if !harness.IsURL(f.Overlay) {
		f.Overlay = resolve(f.dir, f.Overlay)
	}
	return cmp.Or(
		checkChoice(document, "sandbox", f.Sandbox, backend.Auto, backend.Container, backend.Bubblewrap),
		checkChoice(document, "keep", f.Keep, runs.KeepGain, runs.KeepAll),
		checkChoice(document, "site_evidence", f.SiteEvidence, "safe", "all", "none"),
		failIf(f.Parallel < 0, child(document, "parallel"), "parallel must be at least 1"),
		failIf(f.RetriesAllowed() < 0 || f.RetriesAllowed() > 10, child(document, "retries"), "retries must be from 0 to 10"),
		atLine(child(document, "gate"), f.CheckGate()),
		atLine(child(document, "schedule"), f.Schedule.check()),
		atLine(child(document, "temporal"), f.Temporal.settle(f.dir)),
		atLine(child(document, "model"), f.Model.check()),
		f.settleSigners(document),
		f.checkForges(child(document, "forges")),
		f.Defaults.settle(f.dir, child(document, "defaults")),
		f.settleSources(child(document, "discover")),
		f.settleRepositories(child(document, "repositories")),
		f.checkRecipients(document),
	)
}

func atLine(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

func failIf(wrong bool, node *yaml.Node, format string, args ...any) error {
	if !wrong {
		return nil
	}
	return atLine(node, fmt.Errorf(format, args...))
}

// item returns a list's entry, or the list itself if its entries came in through an alias.
func item(list *yaml.Node, i int) *yaml.Node {
	if list.Kind == yaml.SequenceNode {
		return list.Content[i]
	}
	return list
}

func (s Schedule) check() error {
	if s == (Schedule{}) {
		return nil
	}
	_, err := schedule.Parse(s.Cron, s.TimeZone)
	return err
}

func (t *Temporal) settle(dir string) error {
	switch {
	case *t == Temporal{}:
	case t.Address == "" || strings.Contains(t.Address, "://"):
		return errors.New("temporal needs an address with no scheme, such as temporal.example.com:7233")
	case t.Store == "":
		return errors.New("temporal needs a store for run folders to travel through: a shared folder, or an s3:// URL")
	case !strings.Contains(t.Store, "://"):
		t.Store = resolve(dir, t.Store)
	case !strings.HasPrefix(t.Store, "s3://"):
		return errors.New("the store must be a folder or an s3:// URL")
	}
	return nil
}

func (s *Settings) settle(dir string, node *yaml.Node) error {
	s.Team, s.Ref = strings.TrimSpace(s.Team), strings.TrimSpace(s.Ref)
	if s.Dir != "" {
		s.Dir = path.Clean(strings.ReplaceAll(strings.TrimSpace(s.Dir), `\`, "/"))
	}
	s.WriteUp = resolve(dir, s.WriteUp)
	info, err := os.Stat(s.WriteUp)
	return cmp.Or(
		checkChoice(node, "target", s.Target, runs.TargetAll, runs.TargetCode, runs.TargetDependencies),
		checkChoice(node, "budget", s.Budget, runs.BudgetFull, runs.BudgetReduced),
		atLine(child(node, "env"), harness.CheckEnvironment(runs.Args{Env: s.Env})),
		atLine(child(node, "setup"), harness.CheckEnvironment(runs.Args{Setup: s.Setup})),
		atLine(child(node, "services"), harness.CheckEnvironment(runs.Args{Services: s.Services})),
		failIf(s.MaxRequestLines < 0, child(node, "max_request_lines"), "max_request_lines must be a number of lines, such as 400"),
		failIf(s.Dir != "" && !filepath.IsLocal(s.Dir), child(node, "dir"), "dir must be a folder within the repository, such as services/api"),
		failIf(s.WriteUp != "" && (err != nil || !info.Mode().IsRegular()), node, "the write-up %s is not a file", s.WriteUp),
	)
}

func (f *Fleet) settleSources(list *yaml.Node) error {
	for i := range f.Discover {
		s, node := &f.Discover[i], item(list, i)
		places := slices.DeleteFunc([]string{s.Folders, s.GitHub, s.GitLab}, func(place string) bool { return place == "" })
		err := cmp.Or(
			failIf(len(places) != 1, node, "a source needs exactly one of folders, github and gitlab"),
			failIf(strings.Contains(s.GitHub, "/") || strings.Contains(s.GitLab, "://"), node, "name the organisation or group alone, and give its server as api"),
			atLine(node, CheckAPI(s.API)),
			s.settle(f.dir, node),
		)
		for _, pattern := range slices.Concat(s.Include, s.Exclude, []string{s.Folders}) {
			_, patternErr := path.Match(pattern, "")
			err = cmp.Or(err, failIf(patternErr != nil, node, "%q is not a valid pattern", pattern))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) settleRepositories(list *yaml.Node) error {
	taken := map[string]int{}
	for i := range f.Repositories {
		r, node := &f.Repositories[i], item(list, i)
		r.URL, r.Name = strings.TrimSpace(r.URL), strings.TrimSpace(r.Name)
		if err := cmp.Or(failIf(r.URL == "", node, "this repository has no url"), r.settle(f.dir, node)); err != nil {
			return err
		}
		if !harness.IsURL(r.URL) {
			r.URL = resolve(f.dir, r.URL)
		}
		f.complete(r)
		// Case is ignored, since the site may be served from a file system that ignores it.
		earlier, isTaken := taken[strings.ToLower(r.Name)]
		line := item(list, earlier).Line
		twice := isTaken && placeOf(r.URL) == placeOf(f.Repositories[earlier].URL) && r.Dir == f.Repositories[earlier].Dir
		err := cmp.Or(
			atLine(node, checkName(r.Name)),
			failIf(twice, node, "this repository is listed twice, first on line %d; remove one, or give one a name of its own", line),
			failIf(isTaken, node, "the repository on line %d is also named %q; give one of them a name of its own", line, r.Name),
			failIf(f.Temporal.Address != "" && holdsCredentials(r.URL), node, "Temporal would store the credentials in this url; leave them to git's credential helper"),
		)
		if err != nil {
			return err
		}
		taken[strings.ToLower(r.Name)] = i
	}
	return f.settleFormerNames(list, taken)
}

// settleFormerNames keeps one history from going to two repositories. current has each name's place in the list.
func (f *Fleet) settleFormerNames(list *yaml.Node, current map[string]int) error {
	former := map[string]int{}
	for i, r := range f.Repositories {
		node := child(item(list, i), "formerly")
		for j, name := range r.Formerly {
			name = strings.TrimSpace(name)
			holder, isCurrent := current[strings.ToLower(name)]
			other, isFormer := former[strings.ToLower(name)]
			err := cmp.Or(
				atLine(node, checkName(name)),
				failIf(name == r.Name, node, "%q is this repository's name now; formerly lists the names that it had before", name),
				failIf(isCurrent && holder != i, node, "the repository on line %d is named %q, so that name's runs are its own; give it another name", item(list, holder).Line, name),
				failIf(isFormer, node, "the repository on line %d already has the former name %q", item(list, other).Line, name),
			)
			if err != nil {
				return err
			}
			r.Formerly[j], former[strings.ToLower(name)] = name, i
		}
	}
	return nil
}

// complete fills in the defaults, and the name.
func (f *Fleet) complete(r *Repository) {
	if r.Settings = r.or(f.Defaults); r.Dir == "." {
		r.Dir = ""
	}
	if r.Name == "" {
		if r.Name = harness.RepositoryName(r.URL); r.Dir != "" {
			r.Name += "-" + harness.RepositoryName("/"+strings.ReplaceAll(r.Dir, "/", "-"))
		}
	}
}

// placeOf is the same for all spellings of one location.
func placeOf(location string) string {
	return strings.TrimSuffix(strings.TrimRight(cmp.Or(harness.Publishable(location), location), "/"), ".git")
}

func holdsCredentials(location string) bool {
	return strings.HasPrefix(location, "http") && harness.Publishable(location) != location
}

var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN._-]{0,99}$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %q will be a folder's, so use up to 100 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}
