package lockfile

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
)

var addressDressing = regexp.MustCompile(`^\w+://([^@/]+@)?|^[^@/]+@|(\.git)?/?$`)

// swiftName is a repository's host and path, by which OSV knows a package.
func swiftName(address string) string {
	return strings.Replace(addressDressing.ReplaceAllString(address, ""), ":", "/", 1)
}

func readPackageResolved(in input, l *lock) error {
	type pins struct {
		Pins []struct {
			Kind, Identity, Location, RepositoryURL string
			State                                   struct{ Version string }
		}
	}
	var file struct {
		pins
		Object  pins // in version 1
		Version int
	}
	if err := json.Unmarshal([]byte(in.text), &file); err != nil {
		return err
	}
	if file.Version == 0 {
		return adapter.Limitation("it has no version")
	}
	for _, pin := range slices.Concat(file.Pins, file.Object.Pins) {
		e := l.list(&entry{name: swiftName(cmp.Or(pin.Location, pin.RepositoryURL, pin.Identity)), version: pin.State.Version, own: pin.Kind == "localSourceControl"})
		l.provided[l.key(path.Base(e.name))] = e
		if pin.Kind == "registry" {
			e.from = fromRegistry
		}
	}
	return nil
}
