package inside

import (
	"encoding/json"
	"go/build"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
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

	sent := Targets{Port: listener.Addr().(*net.TCPAddr).Port, Secret: secret, Scratch: dir, Outside: []string{dir}}
	targets, err := parseTargets(sent.Args()[1:])
	if err != nil {
		t.Fatal(err)
	}
	var got Reached
	want := Reached{Listener: true, Variable: true, Secret: true, Scratch: true, Outside: 1}
	if err := json.Unmarshal([]byte(attempt(targets).String()), &got); err != nil || got != want {
		t.Errorf("reached %+v (%v), want %+v", got, err, want)
	}
}

func TestLauncherRefusesAnUnsealedPlace(t *testing.T) {
	if _, err := seal(Config{Dir: "."}); err == nil || !strings.Contains(err.Error(), "not sealed") {
		t.Errorf("seal on the host = %v, want a refusal", err)
	}
}

func TestTheNetworkIsSeenAsPackageNetSeesIt(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	want := slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	})
	if got, err := hasNetwork(); err != nil || got != want {
		t.Errorf("a network: %v (%v), with the interfaces %v", got, err, interfaces)
	}
}

func TestAnyCapabilityIsSeen(t *testing.T) {
	const none = "CapInh:\t0000\nCapPrm:\t0000\nCapEff:\t0000\nCapBnd:\t01ff\nCapAmb:\t0000\n"
	statuses := map[string]bool{none: false, "": true}
	for _, set := range []string{"Inh", "Prm", "Eff", "Amb"} {
		statuses[strings.Replace(none, set+":\t0000", set+":\t00a0", 1)] = true
	}
	for status, want := range statuses {
		if got := hasCapabilities(words([]byte(status))); got != want {
			t.Errorf("%q has capabilities: %v", status, got)
		}
	}
}

func TestAConfigArrivesAsItWasSent(t *testing.T) {
	sent := Config{
		Command: []string{"/bin/a", "", "B=2"}, Env: []string{"A=\xff 1"}, Dir: "/a b",
		DropTo: 1, FileBytes: 2, MemoryBytes: 3 << 40, Processes: 4,
	}
	args := sent.Args()[1:]
	if got, err := parseConfig(args); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v (%v)", got, err)
	}
	for n := range len(args) - len(sent.Command) {
		if got, err := parseConfig(args[:n]); err == nil {
			t.Errorf("%q gives %+v", args[:n], got)
		}
	}
}

func TestEachFactOfAReportArrivesByItself(t *testing.T) {
	for _, sent := range []Report{
		{NoNetwork: true}, {ReadOnlyRoot: true}, {NoCapabilities: true}, {NoNewPrivileges: true},
		{Unprivileged: true}, {Cgroup: true}, {Error: "\"é\"\n\\"},
	} {
		var got Report
		err := json.Unmarshal([]byte(sent.String()), &got)
		if sent.Error = strings.ReplaceAll(sent.Error, "\n", " "); err != nil || got != sent {
			t.Errorf("got %#v (%v), want %#v", got, err, sent)
		}
	}
}

func TestNoImportMakesASandboxWaitForOtherPackages(t *testing.T) {
	p, err := build.ImportDir(".", 0)
	want := []string{"errors", "os", "slices", "strconv", "syscall", "unsafe"}
	if err != nil || !slices.Equal(p.Imports, want) {
		t.Errorf("it imports %v (%v); the package's comment says why it must not", p.Imports, err)
	}
}
