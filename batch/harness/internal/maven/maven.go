// Package maven resolves the dependencies of POMs as Maven 3 does. It reads only POMs and metadata, and runs nothing.
package maven

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/fault"
	"github.com/fleetproof/fleetproof/runs"
)

const (
	pomName     = "pom.xml"
	longestList = 10 * time.Minute
	causesShown = 3
)

// A POM among a module's resources or tests is data, such as an archetype's template.
var fixture = regexp.MustCompile(`(^|/)src/(it|test|(main|site)/resources[^/]*)/`)

// Lister implements adapter.Lister.
type Lister struct {
	transport *http.Transport // nil for the default
}

// Language implements adapter.Lister.
func (Lister) Language(file string) string {
	if path.Base(file) == pomName && !fixture.MatchString(file) {
		return "java"
	}
	return ""
}

// A resolver works on one commit.
type resolver struct {
	settings *settings
	fetcher  *fetcher
	reactor  *reactor
	replayed []runs.Item

	inherited, ownModels memo[*pom, *model]
	published            memo[string, *model]
}

func newResolver(commit fs.FS, workspace adapter.Workspace, files []string, transport *http.Transport) *resolver {
	s := readSettings()
	return &resolver{
		settings: s, reactor: findReactor(commit, files, s.profiles), replayed: workspace.Resolved,
		fetcher: &fetcher{client: newClient(s, transport), commit: commit, local: os.DirFS(s.localRepository), cache: filepath.Join(workspace.Cache, "maven")},
	}
}

// List implements adapter.Lister.
func (l Lister) List(ctx context.Context, workspace adapter.Workspace, files []string) (adapter.Inventory, error) {
	source, err := os.OpenRoot(workspace.Source)
	if err != nil {
		return adapter.Inventory{}, err
	}
	defer source.Close()
	r := newResolver(source.FS(), workspace, files, l.transport)
	defer r.fetcher.HTTPClient.CloseIdleConnections()

	limited, cancel := context.WithTimeoutCause(ctx, longestList, fault.Passing(fmt.Errorf("timed out at the limit of %.0f minutes for a commit", longestList.Minutes())))
	defer cancel()
	inventory := adapter.Inventory{Resolver: "Maven's rules", Edges: map[string][]string{}}
	for _, file := range r.reactor.withModules(files) {
		if workspace.Progress != nil {
			workspace.Progress("resolving " + file)
		}
		inventory.Files = append(inventory.Files, r.list(limited, file, &inventory))
	}
	for from, to := range inventory.Edges {
		slices.Sort(to)
		inventory.Edges[from] = slices.Compact(to)
	}
	inventory.Items = adapter.Merge(inventory.Items)
	return inventory, ctx.Err()
}

// list adds the graph of one of the repository's POMs.
func (r *resolver) list(ctx context.Context, file string, inventory *adapter.Inventory) runs.DependencyFile {
	own, err := r.reactor.read(file)
	if err != nil {
		return adapter.Partial(file, 0, "it "+err.Error())
	}
	g := r.resolve(ctx, r.ownModel(ctx, own, nil))
	items := adapter.Merge(g.items())
	inventory.Items = append(inventory.Items, items...)
	g.addEdges(inventory.Edges)
	if problems := slices.Concat(g.problems, g.leftToProfiles()); len(problems) > 0 {
		return adapter.Failed(file, len(items), fault.Like(errors.New(summarise(problems)), problems...))
	}
	return adapter.Whole(file, len(items))
}

// summarise keeps the order, since the first problem is often the cause of the others.
func summarise(problems []error) string {
	var causes []string
	for _, problem := range problems {
		if cause := problem.Error(); !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if more := len(causes) - causesShown; more > 0 {
		causes = append(causes[:causesShown], fmt.Sprint("and ", more, " more"))
	}
	return strings.Join(causes, "; ")
}
