package backend_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/sandbox/backend"
	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

func withoutEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none.sock"))
}

func wantAuto(t *testing.T, image, want string) {
	t.Helper()
	box, err := backend.Open(t.Context(), backend.Auto, image)
	if err != nil {
		t.Fatal(err)
	}
	if got := box.Identity().Backend; got != want {
		t.Errorf("auto chose %s, want %s", got, want)
	}
}

func TestAutoTakesBubblewrapWhenNoEngineAnswers(t *testing.T) {
	withoutEngine(t)
	wantAuto(t, "", backend.Bubblewrap)
}

func TestAutoTakesAnEngineOnlyWithAUsableImage(t *testing.T) {
	sandboxtest.StartEngine(t)
	wantAuto(t, "", backend.Container)
	wantAuto(t, "Not An Image", backend.Bubblewrap)
}

func TestWithNeitherTheErrorSaysWhatToInstall(t *testing.T) {
	withoutEngine(t)
	t.Setenv("PATH", t.TempDir())
	_, err := backend.Open(t.Context(), backend.Auto, "")
	for _, want := range []string{"apt install bubblewrap", "Podman", "bwrap is not on the PATH"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want it to mention %q", err, want)
		}
	}
}
