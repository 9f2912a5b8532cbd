package python

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testFile = regexp.MustCompile(`^(test_.*|.*_test|tests?)\.py$`)
	// The value may go on in indented lines, or be a list of TOML.
	testFileSetting = regexp.MustCompile(`(?m)^python_files\s*[=:][ \t]*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)`)
	filePattern     = regexp.MustCompile(`[^\s"',\[\]]+\.py`)
	testCase        = regexp.MustCompile(`(?ms)^class \w+\([^)]*TestCase[^)]*\):.*^\s+(async )?def test`)
	testFunction    = regexp.MustCompile(`(?m)^\s*(async )?def test`)
)

// findTests tells tests from production code. A mutant in a test would be killed by that test, and so flatter it.
func (l *layout) findTests(repository fs.FS) {
	var patterns []string
	for _, name := range []string{"pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"} {
		content, _ := fs.ReadFile(repository, path.Join(l.dir, name)) // most are not there
		if setting := testFileSetting.FindSubmatch(content); setting != nil {
			patterns = append(patterns, filePattern.FindAllString(string(setting[1]), -1)...)
		}
	}
	for _, file := range l.files {
		content, _ := fs.ReadFile(repository, file) // the reader says what is wrong with it
		configured := slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(path.Base(pattern), path.Base(file)) // pytest reports a bad one
			return matches && (path.Base(pattern) != "*.py" || testFunction.Match(content))
		})
		if configured || testFile.MatchString(path.Base(file)) || testCase.Match(content) {
			l.tests = append(l.tests, file)
		}
	}
}

// helpsTests is true in a top folder of tests: one that is named for them, or that lies beside src.
func (l *layout) helpsTests(file string) bool {
	top, _, nested := strings.Cut(within(l.dir, file), "/")
	besideSource := len(l.roots) > 1 && top != "src"
	return nested && (besideSource || strings.HasSuffix(top, "tests")) &&
		slices.ContainsFunc(l.tests, func(test string) bool { return within(path.Join(l.dir, top), test) != "" })
}
