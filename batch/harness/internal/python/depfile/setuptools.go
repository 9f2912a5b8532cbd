package depfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

var (
	iniSection = regexp.MustCompile(`^\[(.+)\]`)
	iniOption  = regexp.MustCompile(`^([\w.-]+)\s*[=:](.*)`)
	iniComment = regexp.MustCompile(`(^|\s)#.*|^\s*;.*`)
)

// sections reads setup.cfg's values, each as its lines.
func sections(text string) map[string]map[string][]string {
	all := map[string]map[string][]string{"": {}}
	var section, option string
	var indent int
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.TrimRight(iniComment.ReplaceAllString(line, ""), " \t")
		value := strings.TrimSpace(line)
		if depth := len(line) - len(value); option == "" || depth <= indent {
			if match := iniSection.FindStringSubmatch(value); match != nil {
				section, option, all[match[1]] = match[1], "", map[string][]string{}
			} else if match := iniOption.FindStringSubmatch(value); match != nil {
				option, value, indent = strings.ReplaceAll(match[1], "-", "_"), strings.TrimSpace(match[2]), depth
			}
		}
		if option != "" && value != "" {
			all[section][option] = append(all[section][option], value)
		}
	}
	return all
}

func (r *Reader) readSetupCfg(f *File, text string) {
	config := sections(text)
	f.Name, f.Python = strings.Join(config["metadata"]["name"], ""), strings.Join(config["options"]["python_requires"], "")
	add := func(like Need, lines []string) {
		if files, found := strings.CutPrefix(strings.Join(lines, ","), "file:"); found {
			for _, file := range strings.FieldsFunc(files, func(r rune) bool { return r == ',' || r == ' ' }) {
				r.include(f, like, file, false)
			}
		} else if len(lines) == 1 && !strings.ContainsAny(lines[0], `"'`) {
			f.add(like, strings.Split(lines[0], ";")...) // on one line, a semicolon parts them
		} else {
			f.add(like, lines...)
		}
	}
	add(f.always(), config["options"]["install_requires"])
	add(f.group("tests_require"), config["options"]["tests_require"])
	for _, name := range keys(config["options.extras_require"]) {
		add(f.extra(name), config["options.extras_require"][name])
	}
}

var (
	pythonToken = regexp.MustCompile(`#.*|(?s:""".*?"""|'''.*?''')|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|\*\*|\S`)
	buildTool   = regexp.MustCompile(`\b(setuptools|distutils|skbuild|cx_Freeze|install_requires)\b`)
)

// readSetupPy takes only what is written out in the call of setup. Building the project, sealed, gives the rest.
func (f *File) readSetupPy(text string, inPackage bool) {
	if f.Module = !buildTool.MatchString(text) && (inPackage || !strings.Contains(text, "import")); f.Module {
		return
	}
	tokens := slices.DeleteFunc(pythonToken.FindAllString(text, -1), func(token string) bool { return token[0] == '#' })
	calls := 0
	for i := 1; i < len(tokens)-1; i++ {
		if tokens[i] == "setup" && tokens[i+1] == "(" && tokens[i-1] != "def" {
			arguments, _ := elements(tokens[i+1:])
			for _, argument := range arguments {
				f.addArgument(argument)
			}
			calls++
		}
	}
	if f.Module = calls == 0 && inPackage; !f.Module {
		f.Build, f.Computed = &Backend{}, f.Computed || calls != 1
	}
}

func (f *File) addArgument(argument []string) {
	if len(argument) < 3 || argument[0] == "**" || argument[0] == "pbr" {
		f.Computed = true
		return
	}
	switch value := argument[2:]; argument[0] {
	case "name":
		f.Name, _ = literal(value)
	case "python_requires":
		f.Python, _ = literal(value)
	case "install_requires":
		f.addList(f.always(), value)
	case "tests_require":
		computed := f.Computed // no build would tell them
		f.addList(f.group("tests_require"), value)
		f.Computed = computed
	case "extras_require":
		entries, whole := elements(value)
		f.Computed = f.Computed || !whole
		for _, entry := range entries {
			name, ok := literal(entry[:1])
			if !ok || len(entry) < 3 || strings.Contains(name, ":") {
				f.Computed = true
			} else {
				f.addList(f.extra(name), entry[2:])
			}
		}
	}
}

func (f *File) addList(like Need, tokens []string) {
	items, whole := elements(tokens)
	for _, item := range items {
		text, ok := literal(item)
		if _, valid := pep.Parse(text); ok && valid {
			f.add(like, text)
		} else {
			whole = false
		}
	}
	f.Computed = f.Computed || !whole
}

// elements splits the bracket that tokens start with at its commas. whole says that nothing follows it.
func elements(tokens []string) (items [][]string, whole bool) {
	depth, start := 0, 1
	for i, token := range tokens {
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth <= 0 || depth == 1 && token == "," {
			if i > start {
				items = append(items, tokens[start:i])
			}
			if start = i + 1; depth <= 0 {
				return items, i > 0 && i == len(tokens)-1
			}
		}
	}
	return items, false
}

func literal(tokens []string) (string, bool) {
	if len(tokens) != 1 || len(tokens[0]) < 2 || !strings.ContainsAny(tokens[0][:1], `"'`) {
		return "", false
	}
	return strings.ReplaceAll(tokens[0][1:len(tokens[0])-1], `\`, ""), true
}

// Built replaces what is known of a computed manifest by the requirements in its wheel's metadata.
func (f *File) Built(required []string) {
	f.Needs, f.Computed = slices.DeleteFunc(f.Needs, func(n Need) bool { return n.Group == "" }), false
	for _, text := range required {
		extras, chosen := pep.Selected(text)
		for _, extra := range extras {
			f.add(f.extra(extra), chosen)
		}
		if len(extras) == 0 {
			f.add(f.always(), text)
		}
	}
}
