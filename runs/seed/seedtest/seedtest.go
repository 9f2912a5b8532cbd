// Package seedtest gives tests their randomness from one seed, so that any
// failure replays with the command that it prints.
package seedtest

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"pgregory.net/rapid"

	"github.com/fleetproof/fleetproof/runs/seed"
)

const variable = "FLEETPROOF_TEST_SEED"

// Under plain `go test` nothing sets the variable, so the process mints its own.
var processSeed = sync.OnceValues(func() (seed.Seed, error) {
	if text := os.Getenv(variable); text != "" {
		return seed.Parse(text)
	}
	return seed.New()
})

// Seed returns the seed of this test run. If t fails, it logs the command that replays it.
func Seed(t *testing.T) seed.Seed {
	t.Helper()
	s, err := processSeed()
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("replay with: %s", replayCommand(s, dir, t.Name()))
		}
	})
	return s
}

// rapid takes its seed from a flag, so checks take turns.
var rapidFlags sync.Mutex

// Check runs a property with a seed derived from the run's seed and the test's name.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	// rapid reads zero as "choose at random".
	derived := max(1, Seed(t).Stream("test", t.Name()).Uint64())
	rapidFlags.Lock()
	defer rapidFlags.Unlock()
	for name, value := range map[string]string{"rapid.seed": strconv.FormatUint(derived, 10), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func replayCommand(s seed.Seed, dir, test string) string {
	levels := strings.Split(test, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return fmt.Sprintf("%s=%s CGO_ENABLED=0 go test -C %s -count=1 -run %s .",
		variable, s, shellescape.Quote(dir), shellescape.Quote(strings.Join(levels, "/")))
}
