package python

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/service"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A served is a project's web application as a unit.
type served struct {
	*ownPackage
	adapter.NoFunctions
	app        *service.Application
	routes     []runs.Route
	searched   scenario.Application
	units      []string
	hasServers bool
	testFile   string
	noted      string // as for a unit
}

var (
	_ adapter.Service = (*served)(nil)
	_ adapter.Remover = (*build)(nil)
)

func (s *served) Name() string                      { return s.name + " as a service" }
func (s *served) Reaches() []string                 { return s.units }
func (s *served) Application() scenario.Application { return s.searched }

type player struct {
	*service.Player
	noted string
}

func (p player) Reads() []string { return readsNoted(p.noted) }

// Player has one more worker than there are cores, since requests wait for their database.
func (s *served) Player(context.Context) (adapter.Player, error) {
	p, err := s.app.NewPlayer(s.workshop.NewScratch, pytool.Workers()+min(len(s.app.Ports), 1), func(numbers []int) (switches []int) {
		for _, block := range s.blocks(numbers) {
			switches = append(append(switches, block.Mutants...), block.Switch)
		}
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(switches))), func(n int) bool { return n == 0 })
	})
	return player{p, s.noted}, err
}

var routeWord = regexp.MustCompile(`\{(\w+)[^}]*\}|<(?:[^>:]+:)?(\w+)>|[A-Za-z0-9]+`)

func (s *served) TestNames(symbols []string) map[string]string {
	names, taken := map[string]string{}, map[string]bool{}
	for _, symbol := range symbols {
		words := ""
		if method, route, isRoute := strings.Cut(symbol, " "); isRoute {
			route, _, _ = strings.Cut(route, " #")
			for _, word := range routeWord.FindAllStringSubmatch(route, -1) {
				if param := word[1] + word[2]; param != "" {
					word[0] = "by_" + param
				}
				words += "_" + word[0]
			}
			words = strings.ToLower(method) + map[bool]string{true: "_root", false: words}[words == ""]
		} else if i := slices.IndexFunc(s.app.Functions, func(f plan.Function) bool { return f.Symbol == symbol }); i >= 0 {
			words = s.app.Functions[i].Where.Path + "_" + s.app.Functions[i].Method
		}
		name := "Test" + camelCase(words)
		for taken[name] {
			name += "Too"
		}
		names[symbol], taken[name] = within(s.dir, s.testFile)+"::"+name, true
	}
	return names
}

// helperFile is one that an earlier patch has left, if that is still the same.
func (s *served) helperFile() (file string, present bool) {
	for n := 1; ; n++ {
		file = path.Join(path.Dir(s.testFile), printer.HelperModule+strings.TrimPrefix(fmt.Sprint(n), "1")+".py")
		if content, err := fs.ReadFile(os.DirFS(s.workspace.Source), file); err != nil || string(content) == s.app.Helper() {
			return file, err == nil
		}
	}
}

func (s *served) placement() printer.Placement {
	at := s.ownPackage.placement(s.testFile)
	file, _ := s.helperFile()
	if at.Helper = strings.TrimSuffix(path.Base(file), ".py"); slices.Contains(s.files, path.Join(path.Dir(file), "__init__.py")) {
		at.Helper = "." + at.Helper
	}
	if s.app.Framework == plan.Django {
		at.Root = ""
	}
	return at
}

func (s *served) Print(tests []adapter.Test) ([]adapter.File, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	var classes []printer.ScenarioClass
	files := []adapter.File{{Path: s.testFile}}
	for _, test := range tests {
		_, class, _ := strings.Cut(test.Name, "::")
		classes, files[0].Tests = append(classes, printer.ScenarioClass{Name: class, Scenarios: test.Scenarios}), append(files[0].Tests, test.Name)
	}
	files[0].Content = printer.ServiceFile(s.app.Service, *tests[0].Launch, classes, s.placement())
	if file, present := s.helperFile(); !present {
		files = append(files, adapter.File{Path: file, Content: []byte(s.app.Helper())})
	}
	return files, nil
}

func (s *served) build(generated []adapter.File, instrumented bool) (*build, error) {
	b, err := s.newBuild(start{Writable: true, Instrumented: instrumented, Service: true, Manage: s.app.Manage}, generated, "")
	b.service = s
	return b, err
}

func (s *served) Build(_ context.Context, generated []adapter.File) (adapter.Tests, error) {
	return s.build(generated, false)
}

func (s *served) Instrument(_ context.Context, generated []adapter.File) (adapter.Mutated, error) {
	return s.build(generated, true)
}
