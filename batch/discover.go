package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/internal/forge"
)

// Members returns the listed repositories and the discovered ones. A source that fails is a problem, and costs no other its repositories.
func (f *Fleet) Members(ctx context.Context) (members []Repository, problems []string) {
	places, names := map[string]bool{}, map[string]bool{}
	add := func(r Repository) {
		members, places[placeOf(r.URL)] = append(members, r), true
		for _, name := range r.names() {
			names[strings.ToLower(name)] = true
		}
	}
	for _, r := range f.Repositories {
		add(r)
	}
	for _, source := range f.Discover {
		place := cmp.Or(source.Folders, source.GitHub, source.GitLab)
		if source.Folders != "" {
			place = "the folders " + filepath.Join(filepath.Base(filepath.Dir(place)), filepath.Base(place)) // a record holds no whole path
		}
		found, err := source.list(ctx, f.dir)
		if found = slices.DeleteFunc(found, func(r forge.Repository) bool { return !source.selects(r) }); err == nil && len(found) == 0 {
			err = errors.New("no repository matches")
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("discovery in %s: %v", place, err))
		}
		for _, one := range found {
			r := Repository{URL: one.URL, Name: harness.RepositoryName("/" + strings.ReplaceAll(one.Path, "/", "-")), Settings: source.Settings}
			if f.complete(&r); source.SSH {
				r.URL = cmp.Or(one.SSHURL, r.URL)
			}
			// An entry of its own overrides what discovery gives a repository.
			if places[placeOf(one.URL)] || places[placeOf(one.SSHURL)] {
				continue
			}
			err := checkName(r.Name)
			if names[strings.ToLower(r.Name)] {
				err = fmt.Errorf("another repository is also named %q, or was", r.Name)
			}
			if err != nil {
				problems = append(problems, fmt.Sprintf("%s in %s is left out: %v; list it under repositories, with a name", one.Path, place, err))
			} else {
				add(r)
			}
		}
	}
	return members, problems
}

func (s Source) list(ctx context.Context, dir string) ([]forge.Repository, error) {
	switch {
	case s.GitHub != "":
		return forge.GitHub(ctx, s.API, os.Getenv(cmp.Or(s.TokenEnv, "GITHUB_TOKEN")), s.GitHub)
	case s.GitLab != "":
		return forge.GitLab(ctx, s.API, os.Getenv(cmp.Or(s.TokenEnv, "GITLAB_TOKEN")), strings.Trim(s.GitLab, "/"))
	}
	folders, err := filepath.Glob(resolve(dir, s.Folders))
	var found []forge.Repository
	for _, folder := range folders {
		_, notCheckout := os.Stat(filepath.Join(folder, ".git"))
		if _, notBare := os.Stat(filepath.Join(folder, "objects", "info")); notCheckout == nil || notBare == nil {
			found = append(found, forge.Repository{Path: strings.TrimSuffix(filepath.Base(folder), ".git"), URL: folder})
		}
	}
	return found, err
}

func (s Source) selects(r forge.Repository) bool {
	// A pattern that matches a subgroup takes all that is in it.
	matches := func(pattern string) bool {
		for name := r.Path; name != "." && name != "/"; name = path.Dir(name) {
			if matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)); matched {
				return true
			}
		}
		return false
	}
	return (!r.Archived || s.Archived) && (!r.Fork || s.Forks) &&
		(len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}
