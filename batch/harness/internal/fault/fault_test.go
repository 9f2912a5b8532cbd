package fault

import (
	"errors"
	"testing"
)

func TestOnlyTheNetworksWordsMakeADownloadPassing(t *testing.T) {
	for _, c := range []struct {
		of      func(error, string) error
		said    string
		passing bool
	}{
		{OfGo, `go: example.com/lib@v1.0.0: read "https://proxy.example/lib/@v/v1.0.0.zip": unexpected EOF`, true},
		{OfGo, `example.com/lib@v1.0.0: Get "https://proxy.example/lib/@v/v1.0.0.mod": dial tcp 192.0.2.1:443: i/o timeout`, true},
		{OfGo, "example.com/lib@v1.0.0: reading https://proxy.example/lib/@v/v1.0.0.zip: 503 Service Unavailable", true},
		{OfGo, "git ls-remote -q origin in vcs/1: exit status 128:\n\tfatal: unable to access 'https://git.example/lib/': Could not resolve host: git.example", true},
		{OfGo, "git ls-remote -q origin in vcs/1: exit status 128:\n\tfatal: could not read Username for 'https://git.example'", false},
		{OfGo, "example.com/lib@v1.0.0: reading https://proxy.example/lib/@v/v1.0.0.zip: 404 Not Found", false},
		{OfGo, "m.go:4:1: syntax error: unexpected EOF, expected }", false},
		{OfGo, "example.com/lib@v1.0.0: replacement directory ./timed out does not exist", false},
		{OfGo, "m.go:3:12: pattern connection refused.txt: no matching files found", false},
		{OfGit, "git: fetch-pack: unexpected disconnect while reading sideband packet", true},
		{OfGit, "git: unable to access 'https://git.example/a/': The requested URL returned error: 503", true},
		{OfGit, "git: repository 'https://git.example:503/a/' not found", false},
	} {
		if got := Gap("x", c.of(errors.New(c.said), t.TempDir())); got.Passing != c.passing || got.Reason != c.said {
			t.Errorf("%q gives %+v", c.said, got)
		}
	}
}

func TestQuotedWordsAreNoComplaintOfAFullDisk(t *testing.T) {
	for said, complains := range map[string]bool{
		"compile: writing output: write $WORK/b001/_pkg_.a: no space left on device\n":                         true,
		`"Err": "compile: write $WORK/b001/_pkg_.a: no space left on device\n"`:                                true,
		"Could not install packages due to an OSError: [Errno 28] No space left on device: 'x.so'":             true,
		`m.go:3:13: cannot use "write: no space left on device" (untyped string constant) as int value` + "\n": false,
	} {
		if complaint.MatchString(said) != complains {
			t.Errorf("%q complains: %v", said, !complains)
		}
	}
}
