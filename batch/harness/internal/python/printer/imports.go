package printer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Names that tests use for themselves, or that pytest would take for something else.
var reserved = strings.Fields(`
	pytest asyncio random datetime decimal dataclasses enum itertools abc sys io pathlib plain begin row self
	request result subject expected after error message caught method arguments before init options getattr str
	float set frozenset isinstance list tuple map vars len repr holds monkeypatch
	unittest mock os uuid contextlib tempfile shutil tmp_path cases stack case new_folder Near service response alice bob admin`)

// imports gives each name that a file takes from a module one that nothing else has.
type imports struct {
	modules map[string]bool
	names   map[[2]string]string // by module and name
	taken   map[string]bool
	width   int // of a line
	// unittest means that the file must not need pytest.
	unittest bool
	helped   map[string]bool // the names that it takes from the helper of a service's tests
}

func newImports() *imports {
	im := &imports{modules: map[string]bool{}, names: map[[2]string]string{}, taken: map[string]bool{}, helped: map[string]bool{}, width: usualWidth}
	for _, name := range reserved {
		im.taken[name] = true
	}
	return im
}

func (im *imports) module(name string) string {
	im.modules[name] = true
	return name
}

func (im *imports) helper(name string) string {
	im.helped[name] = true
	return name
}

// name returns how to write a dotted path within a module.
func (im *imports) name(module, path string) string {
	first, _, _ := strings.Cut(path, ".")
	key := [2]string{module, first}
	if module == "builtins" {
		return path
	}
	if im.names[key] == "" {
		alias := first
		if strings.HasPrefix(strings.ToLower(first), "test") { // pytest would collect it
			alias = "own_" + first
		}
		im.names[key] = free(alias, im.taken)
		im.taken[im.names[key]] = true
	}
	return im.names[key] + path[len(first):]
}

func free(name string, taken map[string]bool) string {
	for taken[name] {
		name += "_"
	}
	return name
}

var dottedName = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)

// standard writes the imports of the standard library.
func (im *imports) standard() string {
	var text string
	for _, name := range slices.Sorted(maps.Keys(im.modules)) {
		text += "import " + name + "\n"
	}
	if im.modules["itertools"] {
		text += "from collections import abc\n"
	}
	return text
}

func (im *imports) own(comment string) string {
	byModule := map[string][]expression{}
	byName := func(a, b [2]string) int { return strings.Compare(a[1], b[1]) }
	for _, key := range slices.SortedFunc(maps.Keys(im.names), byName) {
		item := key[1]
		if im.names[key] != item {
			item += " as " + im.names[key]
		}
		byModule[key[0]] = append(byModule[key[0]], atom(item))
	}
	var text string
	for _, module := range slices.Sorted(maps.Keys(byModule)) {
		text += im.importFrom(module, byModule[module], comment)
	}
	return text
}

func (im *imports) importFrom(module string, names []expression, comment string) string {
	statement := expression{text: fmt.Sprintf("from %s import ", module), items: names}
	if len(statement.String()) <= im.width {
		return statement.String() + comment + "\n"
	}
	return expression{statement.text + "(" + comment, statement.items, ")"}.exploded(im.width, "", "")
}

// IsName reports whether a text is a dotted name, and so safe to print.
func IsName(text string) bool { return dottedName.MatchString(text) }
