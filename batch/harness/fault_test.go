package harness

import "testing"

func TestAFileThatEndsTooSoonIsNoPassingFault(t *testing.T) {
	for said, passing := range map[string]bool{
		`go: example.com/lib@v1.0.0: read "https://proxy.example/lib/@v/v1.0.0.zip": unexpected EOF`: true,
		"fetch-pack: unexpected disconnect while reading sideband packet":                            true,
		"it could not be parsed: XML syntax error on line 3: unexpected EOF":                         false,
		"m.go:4:1: syntax error: unexpected EOF, expected }":                                         false,
	} {
		if passingWords.MatchString(said) != passing {
			t.Errorf("%q is taken for passing: %v", said, !passing)
		}
	}
}
