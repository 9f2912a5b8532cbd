package python

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testFile     = regexp.MustCompile(`^(test_.*|.*_test|tests?)\.py$`)
	testsFolder  = regexp.MustCompile(`[_-]tests$`)
	testCase     = regexp.MustCompile(`(?ms)^class \w+\([^)]*TestCase[^)]*\):.*^\s+(async )?def test`)
	testFunction = regexp.MustCompile(`(?m)^\s*(async )?def test`)
	// The value may go on in indented lines, or be a list of TOML.
	pytestSetting = regexp.MustCompile(`(?m)^(python_files|testpaths)\s*[=:][ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)`)
	settingWord   = regexp.MustCompile(`[^\s"',\[\]]+`)
)

// findTests tells tests from production code. A mutant in a test would be killed by that test, and so flatter it.
// It returns the top folders whose other files only help the tests.
func (l *layout) findTests(repository fs.FS) (folders []string) {
	settings := map[string][]string{}
	for _, name := range []string{"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		content, _ := fs.ReadFile(repository, path.Join(l.dir, name)) // most are not there
		for _, found := range pytestSetting.FindAllStringSubmatch(string(content), -1) {
			settings[found[1]] = append(settings[found[1]], settingWord.FindAllString(found[2], -1)...)
		}
	}
	for _, file := range l.files {
		has := func(code *regexp.Regexp) bool {
			content, _ := fs.ReadFile(repository, file) // the reader says what is wrong with it
			return code.Match(content)
		}
		configured := slices.ContainsFunc(settings["python_files"], func(pattern string) bool {
			return endsWith(file, pattern) && (pattern != "*.py" || has(testFunction))
		})
		top, _, _ := strings.Cut(within(l.dir, file), "/")
		namedForTests := strings.HasPrefix(path.Base(file), "test") || testsFolder.MatchString(top)
		if !configured && !testFile.MatchString(path.Base(file)) && (!namedForTests || !has(testCase)) {
			continue
		}
		l.tests = append(l.tests, file)
		besideSource := len(l.roots) > 1 && top != "src" && slices.Contains(settings["testpaths"], top)
		if besideSource || testsFolder.MatchString(top) {
			folders = append(folders, path.Join(l.dir, top))
		}
	}
	return slices.Compact(folders)
}

// endsWith matches a pattern against as many of the last names in a path as it has.
func endsWith(file, pattern string) bool {
	names := strings.Split(file, "/")
	last := names[max(0, len(names)-1-strings.Count(pattern, "/")):]
	matches, _ := path.Match(pattern, path.Join(last...)) // pytest reports a bad one
	return matches
}
