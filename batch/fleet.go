package batch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox/backend"
)

const maxFleetBytes = 8 << 20

// A Fleet is fleet.yaml, with its paths resolved against the file's folder.
type Fleet struct {
	Repositories []Repository  `yaml:"repositories"`
	Runs         string        `yaml:"runs,omitempty"`
	Site         string        `yaml:"site,omitempty"`
	SiteEvidence string        `yaml:"site_evidence,omitempty"`
	Theme        string        `yaml:"theme,omitempty"`
	StandsFor    time.Duration `yaml:"stands_for,omitempty"`
	OSVDatabase  string        `yaml:"osv_db,omitempty"`
	Sandbox      string        `yaml:"sandbox,omitempty"`
	SandboxImage string        `yaml:"sandbox_image,omitempty"`
	Keep         string        `yaml:"keep,omitempty"`
	TrustedKeys  []string      `yaml:"trusted_keys,omitempty"`
}

// A Repository is one entry of a fleet file.
type Repository struct {
	URL     string   `yaml:"url"`
	Name    string   `yaml:"name,omitempty"`
	Team    string   `yaml:"team,omitempty"`
	Ref     string   `yaml:"ref,omitempty"`
	WriteUp string   `yaml:"write_up,omitempty"`
	Tags    []string `yaml:"tags,omitempty"`
}

// Load reads a fleet file. An error names the file, the line and the cause.
func Load(file string) (*Fleet, error) {
	opened, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; write one with `fleetproof init`, or name one with -f", file)
	} else if err != nil {
		return nil, err
	}
	defer opened.Close()
	content, err := io.ReadAll(io.LimitReader(opened, maxFleetBytes+1))
	if err != nil {
		return nil, err
	}
	fleet, err := parse(content, filepath.Dir(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return fleet, nil
}

func parse(content []byte, dir string) (*Fleet, error) {
	if len(content) > maxFleetBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFleetBytes>>20)
	}
	var fleet Fleet
	document, err := onlyDocument(content)
	if err == nil {
		err = decodeStrictly(document, &fleet)
	}
	if err != nil {
		return nil, explain(content, err)
	}
	if len(fleet.Repositories) == 0 {
		return nil, errors.New("it lists no repositories")
	}
	err = errors.Join(
		checkChoice(document, "sandbox", fleet.Sandbox, backend.Auto, backend.Container, backend.Bubblewrap),
		checkChoice(document, "keep", fleet.Keep, runs.KeepGain, runs.KeepAll),
		checkChoice(document, "site_evidence", fleet.SiteEvidence, "safe", "all", "none"),
	)
	if err != nil {
		return nil, err
	}
	for _, path := range []*string{&fleet.Runs, &fleet.Site, &fleet.Theme, &fleet.OSVDatabase} {
		*path = resolve(dir, *path)
	}
	for i, key := range fleet.TrustedKeys {
		fleet.TrustedKeys[i] = resolve(dir, key)
	}
	return &fleet, fleet.settleRepositories(dir, child(document, "repositories"))
}

// onlyDocument refuses a second document, whose repositories would otherwise be dropped in silence.
func onlyDocument(content []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	found := &yaml.Node{Kind: yaml.MappingNode}
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, err
		case document.Content[0].Tag == "!!null":
		case found.Line > 0:
			return nil, fmt.Errorf("line %d: a second YAML document starts here; put everything in one", document.Line)
		default:
			found = document.Content[0]
		}
	}
}

// What pasting and editors put into a file, and for which the parser's words are obscure.
var strayText = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?m)^ *\t\s*[^\s#]`), "a tab indents it, and YAML allows only spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "it holds a no-break space; type an ordinary one"},
	{regexp.MustCompile("(?m)^```"), "a Markdown fence was pasted along; remove it"},
}

// explain names stray text as the cause of an error, if there is any.
func explain(content []byte, err error) error {
	for _, stray := range strayText {
		if at := stray.pattern.FindIndex(content); at != nil {
			return fmt.Errorf("line %d: %s", 1+bytes.Count(content[:at[0]], []byte("\n")), stray.cause)
		}
	}
	return errors.New(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:")))
}

var validName = regexp.MustCompile(`^[\pL\pN_][\pL\pN._-]{0,99}$`)

func (f *Fleet) settleRepositories(dir string, list *yaml.Node) error {
	lines := map[string]int{}
	for i := range f.Repositories {
		r, line := &f.Repositories[i], list.Line
		if len(list.Content) == len(f.Repositories) {
			line = list.Content[i].Line
		}
		if r.URL = strings.TrimSpace(r.URL); r.URL == "" {
			return fmt.Errorf("line %d: this repository has no url", line)
		}
		if r.WriteUp = resolve(dir, r.WriteUp); r.WriteUp != "" {
			if info, err := os.Stat(r.WriteUp); err != nil || !info.Mode().IsRegular() {
				return fmt.Errorf("line %d: the write-up %s is not a file", line, r.WriteUp)
			}
		}
		if !harness.IsURL(r.URL) {
			r.URL = resolve(dir, r.URL)
		}
		if r.Name = cmp.Or(r.Name, harness.RepositoryName(r.URL)); !validName.MatchString(r.Name) {
			return fmt.Errorf("line %d: the name %q will be a folder's, so use up to 100 letters, digits, dots, dashes and underscores", line, r.Name)
		}
		// Case is ignored, since the site may be served from a file system that ignores it.
		key := strings.ToLower(r.Name)
		if earlier, taken := lines[key]; taken {
			return fmt.Errorf("line %d: the repository on line %d is also named %q; remove one, or give one a name of its own", line, earlier, r.Name)
		}
		lines[key] = line
	}
	return nil
}

func resolve(dir, path string) string {
	if within, isHome := strings.CutPrefix(path, "~/"); isHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, within)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
