package unit

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

// A Tree gives the digests of what results depend on in one commit.
type Tree struct {
	files    fs.FS
	settings []string
	known    sync.Map // from a path to its state
}

// NewTree takes a commit, and the facts of the run that every result depends on.
func NewTree(files fs.FS, settings ...string) *Tree { return &Tree{files: files, settings: settings} }

// Digest changes when one of the inputs does, or a path that was read at run time, or a further fact.
func (t *Tree) Digest(inputs adapter.Inputs, reads []string, facts ...string) string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q\n", t.settings, slices.Sorted(slices.Values(inputs.Facts)), facts)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(inputs.Paths, reads)))) {
		fmt.Fprintf(sum, "%q %s\n", name, t.state(name))
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

func (t *Tree) state(name string) string {
	if state, ok := t.known.Load(name); ok {
		return state.(string)
	}
	var described string
	if folder, below := strings.CutSuffix(name, "..."); below && (folder == "" || strings.HasSuffix(folder, "/")) {
		described = t.describeAll(path.Clean(folder))
	} else {
		described = t.describe(path.Clean(name))
	}
	state := fmt.Sprintf("%x", sha256.Sum256([]byte(described)))
	t.known.Store(name, state)
	return state
}

// describe follows links, as whatever opens the path does.
func (t *Tree) describe(name string) string {
	target, _ := fs.ReadLink(t.files, name) // most are no links
	info, err := fs.Stat(t.files, name)
	if err != nil {
		return fmt.Sprintf("absent %q", target)
	}
	if !info.IsDir() {
		content, err := fs.ReadFile(t.files, name)
		return fmt.Sprintf("file %q %t %t %s", target, info.Mode()&0o100 != 0, err == nil, content)
	}
	entries, err := fs.ReadDir(t.files, name)
	described := fmt.Appendf(nil, "folder %q %t", target, err == nil)
	for _, entry := range entries {
		described = fmt.Appendf(described, " %q %s", entry.Name(), entry.Type())
	}
	return string(described)
}

func (t *Tree) describeAll(folder string) string {
	var states strings.Builder
	// An error shows in the state of the path that has it.
	_ = fs.WalkDir(t.files, folder, func(name string, entry fs.DirEntry, _ error) error {
		states.WriteString(t.state(name))
		// A link to a folder may lead anywhere in the commit, also in a circle.
		if entry != nil && entry.Type()&fs.ModeSymlink != 0 && folder != "." {
			if info, err := fs.Stat(t.files, name); err == nil && info.IsDir() {
				states.WriteString(t.state("./..."))
			}
		}
		return nil
	})
	return states.String()
}
