package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs/limit"
)

const maxFleetBytes = 2 << 20

// Load reads a fleet file. An error names the file, the line and the cause.
func Load(file string) (*Fleet, error) {
	content, err := readLimited(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s; write one with `fleetproof init`, or name one with -f", file)
	} else if err != nil {
		return nil, err
	}
	fleet, err := parse(content, filepath.Dir(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	fleet.file = filepath.Base(file)
	return fleet, nil
}

// readLimited reads one byte more than a file may have.
func readLimited(file string) ([]byte, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, maxFleetBytes+1))
}

// decodeDocument returns the document too, which knows each value's line. An empty file leaves target as it is.
func decodeDocument(content []byte, target any) (*yaml.Node, error) {
	if len(content) > maxFleetBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFleetBytes>>20)
	}
	document, err := onlyDocument(content)
	if err == nil {
		err = limit.YAML(document)
	}
	if err == nil && document.Line > 0 {
		err = decodeStrictly(document, target)
	}
	if err != nil {
		return nil, explain(content, err)
	}
	return document, nil
}

func parse(content []byte, dir string) (*Fleet, error) {
	fleet := Fleet{dir: dir}
	document, err := decodeDocument(content, &fleet)
	if err != nil {
		return nil, err
	}
	if len(fleet.Repositories)+len(fleet.Discover) == 0 {
		return nil, errors.New("it lists no repositories, and no source to discover them")
	}
	return &fleet, fleet.settle(document)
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
	{regexp.MustCompile(`(?m)^ *cron: *[*@]`), "put the cron expression in quotes"},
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
