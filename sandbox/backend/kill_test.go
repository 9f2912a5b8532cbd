package backend_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/sandbox/backend"
)

const victimVariable = "FLEETPROOF_TEST_VICTIM"

// The process that isSweptAfterAKill kills.
func init() {
	if victim := strings.Split(os.Getenv(victimVariable), "\n"); len(victim) == 4 {
		box, err := backend.Open(context.Background(), victim[0], "")
		if err == nil {
			spec := subject{programs: victim[1], name: victim[2]}.specIn(victim[3], "sleep")
			spec.Limits.Time = 5 * time.Minute // an emulated machine takes half a minute to start a container
			_, err = box.Run(context.Background(), spec)
		}
		fmt.Println(err)
		os.Exit(1)
	}
}

func (s subject) isSweptAfterAKill(t *testing.T, kind string) {
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env, victim.Stdout = append(os.Environ(), victimVariable+"="+strings.Join([]string{kind, s.programs, s.name, t.TempDir()}, "\n")), os.Stdout
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	sleeping := func() bool {
		names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		return slices.ContainsFunc(names, func(file string) bool {
			command, _ := os.ReadFile(file)
			return strings.HasPrefix(string(command), "/programs/bin/"+s.name+"\x00sleep")
		})
	}
	for deadline := time.Now().Add(3 * time.Minute); !sleeping() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	reopen := func() {
		if _, err := backend.Open(t.Context(), kind, ""); err != nil {
			t.Fatal(err)
		}
	}
	if reopen(); !sleeping() {
		t.Fatal("the sandbox of a living process is gone")
	}
	_, _ = victim.Process.Kill(), victim.Wait()
	reopen()
	s.wantNothingLeft(t)
}
