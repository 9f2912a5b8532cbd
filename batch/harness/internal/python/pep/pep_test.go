package pep_test

import (
	"testing"

	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pep"
)

func TestRequirementsAreParsed(t *testing.T) {
	for text, want := range map[string]struct{ asked, pin string }{
		"Zope.Interface == 6.1":                   {"zope-interface==6.1", "6.1"},
		"grid [Fast, b_c] (>=1, <2) ; os_name>''": {"grid[fast,b-c]>=1,<2", ""},
		"grid==1.*":                           {"grid==1.*", ""},
		"grid>=1,==1!2.0rc1+cpu":              {"grid>=1,==1!2.0rc1+cpu", "1!2.0rc1+cpu"},
		"grid @ https://example.com/grid.zip": {"grid", ""},
		"grid 1.0":                            {},
		"grid=1.0":                            {},
		"--grid":                              {},
	} {
		if r, _ := pep.Parse(text); r.String() != want.asked || r.Pin() != want.pin {
			t.Errorf("%q is %q with the pin %q, want %+v", text, r, r.Pin(), want)
		}
	}
}

func TestSpecifiersAdmitVersions(t *testing.T) {
	for _, c := range []struct{ specifier, in, out string }{
		{">=3.10, <4.0", "3.10.0", "3.9.18"}, {"==3.12.*", "3.12.1", "3.1.2"}, {"~=3.11", "3.13.0", "4.0"}, {"~=3.11.2", "3.11.7", "3.12.0"},
		{"!=3.11.*", "3.12", "3.11"}, {"==2.1", "2.1.0+cpu", "2.1.post1"}, {"<3.0.0.0", "2.1.0.post1", "3"}, {"==2023.3", "2023.03", "2023.30"},
		{pep.FromPoetry("^0.2.3"), "0.2.9", "0.3"}, {pep.FromPoetry("~1.2"), "1.2.9", "1.3"}, {pep.FromPoetry("~2.7 || ^3.5"), "3.12", "3.4"},
		{pep.FromPoetry(">= 1 < 2"), "1.5", "2"}, {pep.FromPoetry("1.2"), "1.2.0", "1.2.1"},
	} {
		if !pep.Allows(c.specifier, c.in) || pep.Allows(c.specifier, c.out) {
			t.Errorf("%q should admit %s and not %s", c.specifier, c.in, c.out)
		}
	}
}

func TestMarkersAreEvaluated(t *testing.T) {
	for marker, want := range map[string]bool{
		"": true, "python_version < '3.9'": false, `"3.9" < python_version`: true, "python_full_version == '3.11.*'": true,
		"sys_platform == 'win32' or os_name == 'posix' and python_version >= '3.12'":   false,
		"(sys_platform == 'win32' or os_name == 'posix') and python_version >= '3.11'": true,
		"'linux' not in sys_platform": false, "python_version in '3.10 3.11'": true, "extra == 'fast'": false, "platform_python_implementation != 'PyPy'": true,
		"os_name == 'nt' and (": true, pep.ForPython(pep.FromPoetry("<=3.11")): true, pep.ForPython(pep.FromPoetry("~3.9 || ^3.12")): false,
	} {
		if pep.Linux("3.11.7").Holds(marker) != want {
			t.Errorf("%q should be %v", marker, want)
		}
	}
	if pep.Possible("python_version < '3.8'", ">=3.9") || !pep.Possible("python_version < '3.10' and os_name == 'nt'", ">=3.9") {
		t.Error("a marker is possible exactly if some allowed Python on some platform meets it")
	}
}
