package lockfile

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/jsonc"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/runs"
)

var packageName = regexp.MustCompile(`(@[^/]+/)?[^/]+`)

// readBun lays the packages out as npm's lock file has them. A key is a chain of names, and a value starts with name@version.
func readBun(in input, l *lock) error {
	var file struct {
		LockfileVersion *int
		Workspaces      map[string]installed
		Packages        map[string][]json.RawMessage
	}
	if err := json.Unmarshal(jsonc.ToJSON([]byte(in.text)), &file); err != nil {
		return err
	}
	if file.LockfileVersion == nil {
		return adapter.Limitation("it has no lockfileVersion")
	}
	packages, members := map[string]installed{}, map[string]string{}
	for dir, member := range file.Workspaces {
		if packages[dir] = member; dir != "" {
			members[member.Name] = dir
		}
	}
	for key, fields := range file.Packages {
		var p installed
		var identity string
		if len(fields) == 0 || json.Unmarshal(fields[0], &identity) != nil {
			return fmt.Errorf("%s has no name and version", key)
		}
		for _, field := range fields[1:] {
			if field[0] != '{' {
				continue
			}
			if err := json.Unmarshal(field, &p.requirements); err != nil {
				return err
			}
		}
		p.Name, p.Version = cutVersion(identity)
		p.Resolved, p.from = p.Version, sourceOf(p.Version)
		if dir, is := strings.CutPrefix(p.Version, "workspace:"); is {
			p = installed{Link: true, Resolved: dir}
		}
		names, folder := packageName.FindAllString(key, -1), ""
		for i, name := range names {
			if folder = path.Join(folder, nodeModules, name); i == 0 && len(names) > 1 && members[name] != "" {
				folder = members[name]
			}
		}
		packages[folder] = p
	}
	readInstalled(packages, l)
	for _, e := range l.entries { // the file marks none, so the graph decides
		if e.scope == runs.ScopeProduction {
			e.scope = ""
		}
	}
	return nil
}
