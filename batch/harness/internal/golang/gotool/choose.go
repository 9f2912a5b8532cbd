package gotool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
)

// A Wish is the go and toolchain lines of a go.mod or go.work, each written like go1.24.1, or empty.
type Wish struct{ File, Go, Toolchain string }

// Named returns the version on the toolchain line, unless the go line overrules it.
func (w Wish) Named() string {
	if !version.IsValid(w.Toolchain) || version.Compare(w.Toolchain, w.Go) < 0 {
		return ""
	}
	return w.Toolchain
}

// Installed are the toolchains that need no download.
type Installed struct {
	Toolchains []Toolchain // that on the PATH, and then the listed ones, oldest first
	Unusable   []error     // of listed ones
	Setting    string      // the operator's GOTOOLCHAIN, or auto
}

var goProgram = regexp.MustCompile(`^go(1[\w.-]*)?$`)

// Find looks on the PATH and among the listed programs and folders, which may also be of other languages.
func Find(ctx context.Context, listed []string) (Installed, error) {
	var found Installed
	for _, entry := range listed {
		program := entry
		if info, err := os.Stat(entry); err == nil && info.IsDir() {
			program = filepath.Join(entry, "bin", "go")
			if _, err := os.Stat(program); err != nil {
				continue
			}
		}
		if !goProgram.MatchString(filepath.Base(program)) {
			continue
		}
		if t, err := ask(ctx, program, "/", "GOTOOLCHAIN=local"); err != nil {
			found.Unusable = append(found.Unusable,
				fmt.Errorf("a go among the fleet file's toolchains cannot be used: %w", err))
		} else {
			found.Toolchains = append(found.Toolchains, t)
		}
	}
	slices.SortStableFunc(found.Toolchains, func(a, b Toolchain) int { return version.Compare(a.Version, b.Version) })
	usual, err := ask(ctx, "go", "/", "GOTOOLCHAIN=local")
	if err == nil {
		found.Toolchains = slices.Insert(slices.DeleteFunc(found.Toolchains, func(t Toolchain) bool {
			return t.Version == usual.Version
		}), 0, usual)
	}
	if len(found.Toolchains) == 0 {
		if errors.Is(err, exec.ErrNotFound) {
			err = errors.New("there is no go on the PATH")
		}
		return found, fmt.Errorf("%w; install Go 1.22 or later, and put it on the PATH or among the fleet file's "+
			"toolchains", errors.Join(append(found.Unusable, err)...))
	}
	found.Setting = cmp.Or(os.Getenv("GOTOOLCHAIN"), savedSetting(found.Toolchains[0].EnvFile), "auto")
	return found, nil
}

// savedSetting reads the file of `go env -w`. Asking the go command would also give the default in GOROOT/go.env,
// which distributions set to local without the operator's say.
func savedSetting(file string) (setting string) {
	content, _ := os.ReadFile(file) // most people have none
	for line := range strings.Lines(string(content)) {
		if value, found := strings.CutPrefix(strings.TrimSpace(line), "GOTOOLCHAIN="); found {
			setting = value
		}
	}
	return setting
}

func (i Installed) String() string {
	var names []string
	for _, t := range i.Toolchains {
		names = append(names, t.String())
	}
	said := []string{strings.Join(names, ", "), "no other is fetched, since GOTOOLCHAIN is " + i.Setting}
	if strings.HasSuffix(i.Setting, "auto") {
		said[1] = "a newer one is fetched when a module asks for it"
	}
	if i.pinned() {
		said[1] = "GOTOOLCHAIN is " + i.Setting + ", which is used in their place"
	}
	for _, err := range i.Unusable {
		said = append(said, err.Error())
	}
	return strings.Join(said, "; ")
}

func (i Installed) pinned() bool { return strings.Contains(i.Setting, "go1") }

// Choose returns the toolchain that the go command would use, but takes an installed one before a download.
func (i Installed) Choose(ctx context.Context, workspace adapter.Workspace, wish Wish) (Toolchain, error) {
	atLeast := func(least string) int {
		return slices.IndexFunc(i.Toolchains, func(t Toolchain) bool { return version.Compare(t.Version, least) >= 0 })
	}
	if !i.pinned() {
		exact := slices.IndexFunc(i.Toolchains, func(t Toolchain) bool { return t.Version == wish.Named() })
		for _, at := range []int{exact, atLeast(cmp.Or(wish.Named(), wish.Go))} {
			if at >= 0 {
				return i.Toolchains[at], nil
			}
		}
	}
	t, err := i.fetch(ctx, workspace, wish)
	if fault.IsNoRoom(err) || err == nil && version.Compare(t.Version, wish.Go) >= 0 {
		return t, err
	}
	// Only the go line is a requirement.
	if at := atLeast(wish.Go); at >= 0 {
		return i.Toolchains[at], nil
	}
	if err == nil {
		err = fmt.Errorf("GOTOOLCHAIN=%s leaves it at %s", i.Setting, t.Version)
	}
	needed := strings.TrimPrefix(wish.Go, "go")
	return Toolchain{}, fmt.Errorf("%s needs Go %s, which was not fetched (%w); install Go %s or later, and put it on "+
		"the PATH or among the fleet file's toolchains",
		wish.File, needed, err, needed)
}

// fetch lets the go command choose, for a module that has nothing but the two lines. It checks what it downloads.
func (i Installed) fetch(ctx context.Context, workspace adapter.Workspace, wish Wish) (Toolchain, error) {
	dir, err := folder.New(workspace.Scratch)
	if err != nil {
		return Toolchain{}, err
	}
	manifest := "module wish\ngo " + strings.TrimPrefix(wish.Go, "go") + "\n"
	if wish.Toolchain != "" {
		manifest += "toolchain " + wish.Toolchain + "\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(manifest), 0o600); err != nil {
		return Toolchain{}, err
	}
	workspace.Progress("finding the Go that " + wish.File + " asks for")
	store, host := storeIn(workspace.Cache), i.Toolchains[0]
	// The go command chooses among these. A language version stands for its first release.
	candidates := map[module.Version]string{}
	pinned, _, _ := strings.Cut(i.Setting, "+")
	for _, name := range []string{wish.Toolchain, wish.Go, wish.Go + ".0", pinned} {
		if version.IsValid(name) {
			candidates[module.Version{Path: toolchainModule, Version: "v0.0.1-" + name + ".linux-" + host.Arch}] = ""
		}
	}
	var t Toolchain
	err = store.run(ctx, func() map[module.Version]string { return candidates }, func() (err error) {
		t, err = ask(ctx, host.program(), dir, "GOTOOLCHAIN="+i.Setting, "GOMODCACHE="+string(store), "GOWORK=off",
			"GO111MODULE=on")
		return fault.OfGo(err, string(store))
	})
	if err != nil || !strings.HasPrefix(t.Root, string(store)) {
		return t, err
	}
	return t, makeRemovable(t.Root)
}

// makeRemovable does what -modcacherw does for other modules, so that the cache can be deleted.
func makeRemovable(root string) error {
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(name, 0o755)
	})
}
