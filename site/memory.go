package site

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

const memoryName = ledgerName + ".runs"

// memory is what a finished build tells the next.
type memory struct {
	Settings   string
	Folders    []remembered
	Assets     map[string]bool        // what Hugo published beside pages, which kept pages may need
	Pages      map[string]string      // a digest of the data of each page that is no run's, by its address
	knownPages map[string]string      // the same, of the last build
	known      map[string]builtFolder // by the folder of its pages
	mu         sync.Mutex
}

type remembered struct {
	Home, State string
	Digests     []delta // the first follows the last of the folder before
}

func (m *memory) decode(stored []byte) (err error) {
	if err := json.Unmarshal(stored, m); err != nil {
		return err
	}
	m.known = map[string]builtFolder{}
	var digest report.Digest
	for _, folder := range m.Folders {
		built := builtFolder{state: folder.State}
		for _, changed := range folder.Digests {
			if digest, err = changed.after(digest); err != nil {
				return err
			}
			built.digests = append(built.digests, digest)
		}
		m.known[folder.Home] = built
	}
	m.Folders = nil
	return nil
}

// recall reads the last build's memory and removes it, so that a build which is killed is followed by a full one.
func recall(top *folder, options Options, theme fs.FS) (*memory, error) {
	settings, err := settingsDigest(options, theme)
	if err != nil {
		return nil, err
	}
	m := &memory{}
	stored, err := top.root.ReadFile(memoryName)
	if err != nil || m.decode(stored) != nil || m.Settings != settings || m.Assets == nil {
		m = &memory{Settings: settings, Assets: map[string]bool{}}
	}
	m.knownPages, m.Pages = m.Pages, map[string]string{}
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	return m, top.root.Remove(memoryName)
}

func (m *memory) noteAsset(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Assets[name] = true
}

// notePage reports whether the last build rendered a page from the same data.
func (m *memory) notePage(address string, data []byte) (same bool) {
	digest := runs.Digest(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Pages[address] = digest
	return m.knownPages[address] == digest
}

func (m *memory) store(top *folder, built []builtFolder, homeOf func(dir string) string) error {
	for name := range m.Assets {
		top.keep(name)
	}
	before := &report.Digest{}
	for _, folder := range built {
		stored := remembered{Home: homeOf(folder.dir), State: folder.state}
		for i := range folder.digests {
			stored.Digests, before = append(stored.Digests, deltaOf(&folder.digests[i], before)), &folder.digests[i]
		}
		m.Folders = append(m.Folders, stored)
	}
	encoded, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return top.replace(memoryName, encoded)
}

// settingsDigest covers all that a run's pages depend on, apart from runs.
func settingsDigest(options Options, theme fs.FS) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %q %q\n", fingerprint(self), options.BaseURL, options.Evidence)
	fmt.Fprintln(sum, options.Policy.Digest())
	err = fs.WalkDir(theme, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(theme, name)
		fmt.Fprintln(sum, name, runs.Digest(content))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func digestOf(previous *report.Digest) string {
	encoded, _ := json.Marshal(previous) // it holds only plain values
	return runs.Digest(encoded)
}
