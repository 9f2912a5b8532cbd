package harness

import "testing"

func TestOnlyWholePathsAreRedacted(t *testing.T) {
	t.Setenv("HOME", "/home/ci")
	t.Setenv("TMPDIR", "/tmp")
	redact := (&Harness{config: Config{Cache: "/tmp/cache"}}).redactor(Request{Location: "https://git.example/a"}, "")
	for text, want := range map[string]string{
		"internal/tmpl/a.go:3: see web/tmp/x and /tmpl": "internal/tmpl/a.go:3: see web/tmp/x and /tmpl",
		"/tmp/cache/go/a.go, /tmp/cached and /tmp.":     "<cache>/go/a.go, <temp>/cached and <temp>.",
		`PATH=/home/ci/bin:/tmp "file:///home/ci"`:      `PATH=~/bin:<temp> "file://~"`,
		"cc -I/home/ci/include ../../home/ci/a.h":       "cc -I~/include ../..~/a.h",
	} {
		if got := redact(text); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
