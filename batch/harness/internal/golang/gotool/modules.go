package gotool

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"

	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/runs/lock"
)

const toolchainModule = "golang.org/toolchain"

// A moduleStore is the go command's cache of modules.
// That command checks a download once, and trusts its files ever after.
type moduleStore string

func storeIn(cache string) moduleStore { return moduleStore(filepath.Join(cache, "go", "modules")) }

// places returns a version's folder, and the name of its downloads without their endings.
func (s moduleStore) places(v module.Version) (dir, download string, valid bool) {
	escapedPath, pathErr := module.EscapePath(v.Path)
	escapedVersion, versionErr := module.EscapeVersion(v.Version)
	dir = filepath.Join(string(s), escapedPath+"@"+escapedVersion)
	return dir, s.downloadOf(dir), pathErr == nil && versionErr == nil
}

func (s moduleStore) downloadOf(dir string) string {
	return filepath.Join(string(s), "cache", "download",
		strings.Replace(strings.TrimPrefix(dir, string(s)), "@", "/@v/", 1))
}

func (s moduleStore) clones() string { return filepath.Join(string(s), "cache", "vcs") }

// CachedModules lists the modules and toolchains under a cache's top folder.
// Their go.mod files are small, and are never trimmed.
func CachedModules(top string) []cache.Entry {
	s := storeIn(top)
	entries := []cache.Entry{{Path: s.clones()}}
	_ = filepath.WalkDir(string(s), func(name string, entry fs.DirEntry, err error) error { // there may be none
		if err != nil || name == filepath.Dir(s.clones()) {
			return fs.SkipDir
		} else if !strings.Contains(entry.Name(), "@") {
			return nil
		}
		e := cache.Named(name)
		e.With = []string{s.downloadOf(e.Path) + ".zip", s.downloadOf(e.Path) + ".ziphash"}
		if entries = append(entries, e); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return entries
}

// run keeps the versions that a go command may use from being trimmed, and has those that are damaged downloaded again.
// sums is asked again afterwards, since the command may add to go.sum.
func (s moduleStore) run(ctx context.Context, sums func() map[module.Version]string, command func() error) error {
	if _, err := s.hold(ctx, sums()); err != nil {
		return err
	}
	failure := command()
	known := sums()
	mended, err := s.hold(ctx, known)
	if err == nil && ctx.Err() == nil && (failure != nil && s.mendMetadata(ctx, known, failure.Error()) || mended) {
		failure = command()
		known = sums()
		_, err = s.hold(ctx, known)
	}
	for v := range known {
		// With a .partial file, another go command is still unpacking it.
		if dir, download, valid := s.places(v); valid && err == nil && !exists(download+".partial") {
			err = cache.Watch(ctx, dir)
		}
	}
	return cmp.Or(err, failure)
}

func (s moduleStore) hold(ctx context.Context, versions map[module.Version]string) (mended bool, _ error) {
	for v := range versions {
		dir, download, valid := s.places(v)
		if !valid { // as are the lines for a go.mod alone
			continue
		}
		err := cache.Mend(ctx, dir, func() error {
			removed, err := removeDamaged(ctx, v, dir, download)
			mended = mended || removed
			return err
		})
		if err != nil {
			return false, err
		}
	}
	return mended, cache.Use(ctx, s.clones())
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// removeDamaged goes by the hash that the go command stored, so that no repository's go.sum can have a sound module
// removed.
func removeDamaged(ctx context.Context, v module.Version, dir, download string) (removed bool, _ error) {
	if !exists(dir) && !exists(download+".zip") {
		return false, nil
	}
	release, err := lock.Wait(ctx, download+".lock") // the go command's own
	if err != nil {
		return false, err
	}
	defer release()
	stored, _ := os.ReadFile(download + ".ziphash") // without it nothing matches
	want := string(bytes.TrimSpace(stored))
	if sum, err := hashFolder(v, dir); err == nil && sum == want {
		return v.Path != toolchainModule && differ(filepath.Join(dir, "go.mod"), download+".mod") &&
			os.Remove(download+".mod") == nil, nil
	}
	if sum, err := dirhash.HashZip(download+".zip", dirhash.Hash1); err != nil || sum != want {
		os.Remove(download + ".zip")
		os.Remove(download + ".ziphash")
	}
	return true, folder.Remove(dir)
}

// differ is false if either file is missing.
func differ(one, other string) bool {
	a, errA := os.ReadFile(one)
	b, errB := os.ReadFile(other)
	return errA == nil && errB == nil && !bytes.Equal(a, b)
}

func hashFolder(v module.Version, dir string) (string, error) {
	files, err := dirhash.DirFiles(dir, v.String())
	if err != nil {
		return "", err
	}
	if v.Path == toolchainModule { // it is packed with _go.mod files, which the go command copies
		files = slices.DeleteFunc(files, func(file string) bool { return path.Base(file) == "go.mod" })
	}
	return dirhash.Hash1(files, func(file string) (io.ReadCloser, error) {
		return os.Open(filepath.Join(dir, strings.TrimPrefix(file, v.String())))
	})
}

var cloneName = regexp.MustCompile(`cache/vcs/([0-9a-f]{64})`)

// mendMetadata removes what may have made the go command fail, of the things that it checks and never replaces.
func (s moduleStore) mendMetadata(ctx context.Context, sums map[module.Version]string, said string) (mended bool) {
	for v, want := range sums {
		var isManifest bool
		v.Version, isManifest = strings.CutSuffix(v.Version, "/go.mod")
		if _, download, valid := s.places(v); isManifest && valid {
			sum, err := dirhash.Hash1([]string{"go.mod"},
				func(string) (io.ReadCloser, error) { return os.Open(download + ".mod") })
			mended = err == nil && sum != want && os.Remove(download+".mod") == nil || mended
		}
	}
	if checksums := filepath.Join(string(s), "cache", "download", "sumdb"); strings.Contains(said, "verifying ") &&
		exists(checksums) {
		mended = os.RemoveAll(checksums) == nil || mended
	}
	if name := cloneName.FindStringSubmatch(said); name != nil {
		clone := filepath.Join(s.clones(), name[1])
		if exists(clone) && exec.CommandContext(ctx, "git", "--git-dir", clone, "fsck", "--no-dangling").Run() != nil &&
			ctx.Err() == nil {
			mended = os.RemoveAll(clone) == nil || mended
		}
	}
	return mended
}

// sums returns the lines of every go.sum that a command in a module reads, and the versions that its arguments name.
func (w *Workshop) sums(m Module, args []string) map[module.Version]string {
	source, files := os.DirFS(w.workspace.Source), []string{path.Join(m.Dir, "go.sum")}
	if m.WorkFile != "" {
		content, _ := fs.ReadFile(source, m.WorkFile) // the go command reports what is wrong with these files
		if work, err := modfile.ParseWork(m.WorkFile, content, nil); err == nil {
			for _, member := range work.Use {
				files = append(files, path.Join(path.Dir(m.WorkFile), member.Path, "go.sum"))
			}
		}
		files = append(files, m.WorkFile+".sum")
	}
	sums := map[module.Version]string{}
	for _, arg := range args {
		if modulePath, version, found := strings.Cut(arg, "@"); found {
			sums[module.Version{Path: modulePath, Version: version}] = ""
		}
	}
	for _, file := range files {
		content, _ := fs.ReadFile(source, file)
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); len(fields) == 3 {
				sums[module.Version{Path: fields[0], Version: fields[1]}] = fields[2]
			}
		}
	}
	return sums
}
