package batch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness"
)

const fleetHeader = `# The repositories that fleetproof runs on. Paths are relative to this file.
# A repository can also have a name, team, ref, dir, build tags, budget and deadline.
`

// Init writes a fleet file for the given paths and URLs, and returns how many it
// lists. With none, it takes the repository in the working folder, or those directly below it.
func Init(ctx context.Context, file string, locations []string) (int, error) {
	if len(locations) == 0 {
		if locations = nearby(); len(locations) == 0 {
			return 0, errors.New("found no git repository here or one folder down; name their paths or URLs")
		}
	}
	var fleet Fleet
	names := map[string]bool{}
	for _, location := range locations {
		entry, err := entryFor(ctx, filepath.Dir(file), location)
		if err != nil {
			return 0, err
		}
		if slices.ContainsFunc(fleet.Repositories, func(r Repository) bool { return r.URL == entry.URL }) {
			continue
		}
		name := harness.RepositoryName(location)
		for n := 2; names[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d", harness.RepositoryName(location), n)
			entry.Name = name
		}
		names[strings.ToLower(name)] = true
		fleet.Repositories = append(fleet.Repositories, entry)
	}
	return len(fleet.Repositories), create(file, fleet)
}

func nearby() []string {
	if _, err := os.Stat(".git"); err == nil {
		return []string{"."}
	}
	found, _ := filepath.Glob(filepath.Join("*", ".git")) // the pattern is valid
	for i := range found {
		found[i] = filepath.Dir(found[i])
	}
	return found
}

func entryFor(ctx context.Context, dir, location string) (Repository, error) {
	if harness.IsURL(location) {
		return Repository{URL: location}, nil
	}
	if err := harness.CheckPath(ctx, location); err != nil || filepath.IsAbs(location) {
		return Repository{URL: filepath.Clean(location)}, err
	}
	base, baseErr := filepath.Abs(dir)
	target, targetErr := filepath.Abs(location)
	relative, err := filepath.Rel(base, target)
	return Repository{URL: relative}, errors.Join(baseErr, targetErr, err)
}

func create(file string, fleet Fleet) error {
	content := bytes.NewBufferString(fleetHeader)
	encoder := yaml.NewEncoder(content)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(fleet), encoder.Close()); err != nil {
		return err
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left as it is; edit it, or name another file with -f", file)
	} else if err != nil {
		return err
	}
	_, err = content.WriteTo(out)
	return errors.Join(err, out.Close())
}
