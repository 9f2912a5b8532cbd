package launcher

import (
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// A probe that could not succeed would prove nothing about a sandbox.
func TestProbeSucceedsWithoutASandbox(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dir := t.TempDir()
	secret := filepath.Join(dir, "key")
	if err := os.WriteFile(secret, []byte("key"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PLANTED", "value")

	got := attempt(Targets{Listener: listener.Addr().String(), Secret: secret, Scratch: dir, Outside: []string{dir}})
	want := Reached{Listener: true, Variable: true, Secret: true, Scratch: true, Outside: []string{dir}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("reached %+v, want %+v", got, want)
	}
}

func TestLauncherRefusesAnUnsealedPlace(t *testing.T) {
	if _, err := seal(Config{Dir: "."}); err == nil || !strings.Contains(err.Error(), "not sealed") {
		t.Errorf("seal on the host = %v, want a refusal", err)
	}
}
