package seedtest_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

func TestPlantedFailureReplaysWithThePrintedCommand(t *testing.T) {
	fail := func(command string) (drawn, replay string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Env = append(os.Environ(), "FLEETPROOF_TEST_SEED=")
		out, err := cmd.CombinedOutput()
		if err == nil {
			t.Fatalf("the planted failure passed:\n%s", out)
		}
		field := func(name string) string {
			match := regexp.MustCompile(name + `: (.+)`).FindSubmatch(out)
			if match == nil {
				t.Fatalf("no %q line in:\n%s", name, out)
			}
			return string(match[1])
		}
		return field("drawn"), field("replay with")
	}

	const fresh = "go test -count=1 ./testdata/planted"
	drawn, replay := fail(fresh)
	if again, _ := fail(replay); again != drawn {
		t.Errorf("%s drew %s, want %s", replay, again, drawn)
	}
	if other, _ := fail(fresh); other == drawn {
		t.Errorf("another seed drew the same inputs: %s", drawn)
	}
}
