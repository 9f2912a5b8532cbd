package service

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/api"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/naming"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/runs"
)

// A writer prints the tests of one launch.
type writer struct {
	*Program
	launch  scenario.Launch
	shared  helper
	taken   map[string]bool
	names   map[string]string // of the functions that the file declares, by what they would be called
	imports map[string]string
	strings.Builder
}

// Print returns the file of the routes' tests, and those parts of the helper that the package does not have yet.
func (p *Program) Print(tests []adapter.Test) ([]adapter.File, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	w := &writer{
		Program: p, launch: *tests[0].Launch, shared: p.helper(), taken: api.TakenNames(p.Main, false),
		names: map[string]string{}, imports: map[string]string{},
	}
	routes := adapter.File{Path: printer.FreePath(p.Main, "routes")}
	for _, test := range tests {
		w.test(test)
		routes.Tests = append(routes.Tests, test.Name)
	}
	body := w.String()
	w.Reset()
	w.launchers()
	code := w.String() + body
	external, internal := split(slices.DeleteFunc(w.shared.usedBy(code), func(d declaration) bool { return w.shared.present[d.text] }))
	var err, helperErr error
	routes.Content, err = p.external(printer.Header, code, w.imports)
	files := []adapter.File{routes}
	if external != "" {
		const header = "// This helper starts the real program for a test, in a process of its own, and sends it requests.\n\n"
		files = append(files, adapter.File{Path: printer.FreePath(p.Main, "service")})
		files[1].Content, helperErr = p.external(header, external, nil)
	}
	if internal != "" {
		files = append(files, adapter.File{Path: printer.FreePath(p.Main, "export"), Content: p.internal(internal)})
	}
	return files, errors.Join(err, helperErr)
}

var (
	wordOrParam = regexp.MustCompile(`\{(\w+)(?:[^{}]|\{[^}]*\})*\}|<(\w+)[^>]*>|[:*](\w+)|[A-Za-z0-9]+`)
	initialisms = strings.Fields("API ID URL HTTP JSON XML HTML UUID IP GRPC")
)

// TestNames gives each symbol a name that no test of the package has.
func (p *Program) TestNames(symbols []string) map[string]string {
	names, taken := map[string]string{}, api.DeclaredInTests(p.Main)
	for _, symbol := range symbols {
		name := "Test"
		method, route, isRoute := strings.Cut(symbol, " ")
		if method == scenario.GRPC {
			route = route[strings.LastIndex(route, ".")+1:]
		}
		route, _, _ = strings.Cut(route, " #")
		if method != runs.AnyMethod {
			name += api.UpperFirst(strings.Replace(strings.ToLower(method), "grpc", "GRPC", 1))
		}
		words := wordOrParam.FindAllStringSubmatch(route, -1)
		for _, word := range words {
			if param := word[1] + word[2] + word[3]; param != "" {
				name, word[0] = name+"By", strings.ReplaceAll(param, "_", "")
			}
			if upper := strings.ToUpper(word[0]); slices.Contains(initialisms, upper) {
				word[0] = upper
			}
			name += api.UpperFirst(word[0])
		}
		if !isRoute {
			name = "TestSettings"
		} else if len(words) == 0 {
			name += "Root"
		} else if taken[name] && strings.HasSuffix(route, "/") {
			name += "Below"
		}
		names[symbol] = p.Main.Qualify(api.FreeName(taken, name))
	}
	return names
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *writer) name(preferred string) string {
	if w.names[preferred] == "" {
		name := preferred
		for n := 2; w.taken[name]; n++ {
			name = fmt.Sprint(preferred, n)
		}
		w.names[preferred] = name
	}
	return w.names[preferred]
}

func (w *writer) test(test adapter.Test) {
	if w.line(""); len(test.Scenarios) == 1 {
		w.line("// %s %s.", naming.InComment(test.Symbol), naming.InComment(test.Scenarios[0].Name))
	}
	w.line("func %s(t *testing.T) {", printer.NativeName(test.Name))
	for _, s := range test.Scenarios {
		if len(test.Scenarios) > 1 {
			w.line("t.Run(%q, func(t *testing.T) {", strings.ReplaceAll(s.Name, "/", " "))
		}
		w.scenario(s)
		if len(test.Scenarios) > 1 {
			w.line("})")
		}
	}
	w.line("}")
}

func (w *writer) scenario(s scenario.Scenario) {
	args := append([]string{"t"}, literals(s.Settings)...)
	if s.Ends() {
		w.line("%s(%s).exit()%s", w.name("launchService"), strings.Join(args, ", "), checks(s.Steps[0]))
		return
	}
	w.line("s := %s(%s)", w.name("startService"), strings.Join(args, ", "))
	for _, caller := range s.Callers {
		if slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.As == caller }) {
			w.WriteString(caller + " := ")
		}
		w.line("%s(s)", w.name("logIn"+api.UpperFirst(caller)))
	}
	for _, step := range s.Steps {
		w.step(step)
	}
}

func (w *writer) step(step scenario.Step) {
	if step.Note != "" {
		w.line("// %s.", api.UpperFirst(naming.InComment(step.Note)))
	}
	args := append(literals(append([]string{step.Method, step.Path, step.Body}, step.Headers...)), strings.Fields(step.As)...)
	switch step.Method {
	case scenario.Mint:
		statements, imported := w.minting(step.Path)
		w.imports[step.Path[:strings.Index(step.Path, ".")]] = imported
		w.line("%ss.values[%q] = token", statements, step.Keeps[0].Name)
	case scenario.GRPC:
		w.line("s.call(%s)%s", strings.Join(args[1:], ", "), checks(step))
	default:
		w.line("s.send(%s)%s", strings.Join(args, ", "), checks(step))
	}
}

func checks(step scenario.Step) (chain string) {
	for _, check := range step.Checks {
		args := literals(slices.DeleteFunc([]string{check.Key}, func(key string) bool { return key == "" }))
		if args = append(args, literal(check.Value)); check.Kind == scenario.Status || check.Kind == scenario.Length {
			args = []string{check.Value}
		}
		method := map[bool]string{true: "JSON", false: api.UpperFirst(check.Kind)}[check.Kind == scenario.JSON]
		chain += fmt.Sprintf(".%swant%s(%s)", map[bool]string{true: "\n"}[chain != ""], method, strings.Join(args, ", "))
	}
	for _, keep := range step.Keeps {
		args := slices.DeleteFunc([]string{keep.Name, keep.Key}, func(arg string) bool { return arg == "" })
		chain += fmt.Sprintf(".\nkeep%s(%s)", api.UpperFirst(keep.Kind), strings.Join(literals(args), ", "))
	}
	return chain
}

var filler = regexp.MustCompile(`x{32,}`)

func literal(text string) string {
	if at := filler.FindStringIndex(text); at != nil {
		return fmt.Sprintf(`%s + strings.Repeat("x", %d) + %s`, literal(text[:at[0]]), at[1]-at[0], literal(text[at[1]:]))
	} else if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func literals(texts []string) (written []string) {
	for _, text := range texts {
		written = append(written, literal(text))
	}
	return written
}

// up leads from the main package's folder to one around it.
func (p *Program) up(to string) string {
	depth := func(dir string) int { return strings.Count(path.Join("top", dir), "/") }
	return path.Clean(strings.Repeat("../", depth(p.Main.Dir)-depth(to)))
}

// launchers do what the player's launch does.
func (w *writer) launchers() {
	l, drivers := w.launch, w.drivers()
	own := w.shared.renamed.Replace
	w.line("// %s starts the program with nothing left of another test, and with any further settings.", w.name("launchService"))
	w.line(own("func %s(t *testing.T, more ...string) *testService {\ns := newTestService(t)"), w.name("launchService"))
	if len(l.Files) > 0 {
		w.line("s.copyFiles(%q, %s)", w.up(w.Main.Module.Dir), strings.Join(literals(l.Files), ", "))
	}
	if database := l.Postgres; database != nil {
		address := literal(database.URL)
		if database.Variable != "" {
			address = fmt.Sprintf(own("serviceSetting(%q, %s)"), database.Variable, address)
		}
		if w.line("s.createDatabase(%q, %s, %t)", drivers[postgres], address, database.Copy); database.Migrations != "" {
			w.line("s.migrate(%q)", path.Join(w.up("."), database.Migrations))
		}
		if imported := w.driverImport(); imported != "" {
			w.imports["_"] = imported
		}
	} else if len(l.Rows) > 0 {
		w.line("s.useSQLite(%q, %q)", drivers[sqlite], l.SQLite)
	}
	ports := slices.Sorted(maps.Keys(l.Ports))
	for _, port := range ports {
		if l.Ports[port] != 0 {
			w.line(`s.usePort(%q, "%d")`, strings.Trim(port, "{}"), l.Ports[port])
		}
	}
	w.line("s.start(append([]string{\n%s}, more...)...)\nreturn s\n}\n", lines(l.Settings))
	w.line("// %s also waits until the program is ready for requests.", w.name("startService"))
	w.line(own("func %s(t *testing.T, more ...string) *testService {\ns := %s(t, more...)"), w.name("startService"), w.name("launchService"))
	for _, port := range ports {
		w.line("s.waitFor(%q)", strings.Trim(port, "{}"))
	}
	if len(l.Rows) > 0 {
		w.line("s.execute(\n%s)", lines(l.Rows))
	}
	w.line("return s\n}")
	for _, caller := range l.Callers {
		if name := w.names["logIn"+api.UpperFirst(caller.Name)]; name != "" {
			w.line(own("\n// %s returns the header that shows who is calling.\nfunc %[1]s(s *testService) string {\ns.t.Helper()"), name)
			for _, step := range caller.Steps {
				w.step(step)
			}
			w.line("return %s\n}", literal(caller.Header))
		}
	}
}

func lines(texts []string) (written string) {
	for _, text := range literals(texts) {
		written += text + ",\n"
	}
	return written
}
