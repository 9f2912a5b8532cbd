package harness_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/batch/harness/internal/cache"
)

const ownProcessVariable = "FLEETPROOF_TEST_OWN_PROCESS"

// TestMain tidies the shared cache once, where each run would otherwise measure all of it.
func TestMain(m *testing.M) {
	if m.Run(); os.Getenv(ownProcessVariable) != "" {
		return
	}
	for _, entry := range cache.Matching(testCache(), "*/*/repositories/") { // no test meets a repository again
		entry.Remove()
	}
	harness.TrimCache(testCache(), 3e9)
}

// inOwnProcess runs a top-level test in parallel with others, and reports whether it has done so. t.Parallel alone
// would not do: a run takes its registries from the environment, which the tests therefore set.
func inOwnProcess(t *testing.T) bool {
	t.Helper()
	if os.Getenv(ownProcessVariable) != "" {
		return false
	}
	t.Parallel()
	pattern := "^" + t.Name() + "$"
	if _, subtests, found := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); found {
		pattern += "/" + subtests
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+pattern)
	if deadline, has := t.Deadline(); has { // so that a hang shows its own stacks
		cmd.Args = append(cmd.Args, fmt.Sprint("-test.timeout=", time.Until(deadline)*9/10))
	}
	cmd.Env = append(cmd.Environ(), ownProcessVariable+"=1")
	output, err := cmd.CombinedOutput()
	switch {
	case bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("%s", output)
	case err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Errorf("%v\n%s", err, output)
	default:
		t.Logf("%s", output)
	}
	return true
}

// testCache is shared between test runs, since warming it takes half a minute.
func testCache() string {
	return filepath.Join(os.TempDir(), fmt.Sprint("fleetproof-test-cache-", os.Getuid()))
}

// configIn keeps all in dir, and shares only the toolchains' caches with other tests.
func configIn(dir string) harness.Config {
	return harness.Config{
		Runs: dir + "/runs", OSVDatabase: dir + "/osv", Sandbox: "bwrap", SigningKey: dir + "/signing.key",
		Cache: dir + "/cache", CacheLimit: new(int64), OSVMaxAge: new(time.Duration),
	}
}

func open(t *testing.T, config harness.Config) *harness.Harness {
	t.Helper()
	must(t, os.MkdirAll(testCache(), 0o700), os.Mkdir(config.Cache, 0o700))
	for _, language := range []string{"go", "python"} {
		shared := filepath.Join(testCache(), language)
		must(t, os.MkdirAll(shared, 0o755), os.Symlink(shared, filepath.Join(config.Cache, language)))
	}
	h, err := harness.Open(t.Context(), config)
	must(t, err)
	return h
}
