package review

import (
	"strings"
	"testing"
)

func TestOnlyAChangeOfCodeIsAnEdit(t *testing.T) {
	const python = "import m\n\n@mark('a', [1, 2])\n@other\ndef test_a(a):\n    assert m.f(a)\n\nclass TestB:\n    " +
		"def test_b(self):\n        assert m.g()\n"
	const golang = "package m\n\nfunc test_a(t *T) {\n\tif f(`\nat the margin`) != 1 {\n\t\tt.Fail()\n\t}\n}\n\nfunc " +
		"TestB(t *T) { g() }\n"
	const another = "check test_a {\n  say \"`\"\nagain:\n  say \"\"\"\ntwo words\n\"\"\"\n  give 2\n}\n" +
		"check b {\n  say \"`\"\n  give 4\n}\n"
	for _, c := range []struct {
		file, from, to string
		edited         bool
	}{
		{python, "'a', [1, 2]", "\n    \"a\",\n    [1, 2],\n", false}, {python, "\n", "\r\n", false},
		{python, "m.g()", "m.h()", false},
		{python, "    assert m.f", "    # why\n    assert m.f", false}, {python, "[1, 2]", "[1]", true},
		{python, "m.f(a)", "not m.f(a)", true},
		{golang, "func TestB", "var x = 1\n\n// More.\nfunc TestB", false}, {golang, "!= 1", "!= 2", true},
		{another, "give 2", "give 3", true}, {another, "give 4", "give 5", false},
		{another, "two words", "other words", true},
	} {
		was, is := declarations(c.file)["test_a"], declarations(strings.ReplaceAll(c.file, c.from, c.to))["test_a"]
		if was == "" || (was != is) != c.edited {
			t.Errorf("%q to %q: edited is %t", c.from, c.to, was != is)
		}
	}
}
