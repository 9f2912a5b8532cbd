//go:build cluster

package main

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

func freePorts(t *testing.T, n int) (ports []any) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// serve starts a server for the length of the test, and waits until ready succeeds.
func serve(t *testing.T, script string, ready func() error) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "exec "+script+" >log 2>&1")
	cmd.Dir = t.TempDir()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); ready() != nil; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(cmd.Dir + "/log")
			t.Fatalf("%s: %v\n%s", script, ready(), log)
		}
	}
}

func startTemporal(t *testing.T) (address string) {
	port := freePorts(t, 1)[0]
	address = fmt.Sprint("127.0.0.1:", port)
	serve(t, fmt.Sprint("temporal server start-dev --headless --ip 127.0.0.1 --port ", port), func() error {
		return exec.CommandContext(t.Context(), "temporal", "workflow", "count", "--address", address).Run()
	})
	return address
}

func startS3(e estate) (url string) {
	ports := freePorts(e.T, 8)
	e.write("s3.json", `{"identities": [{"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}]}`)
	endpoint := fmt.Sprint("http://127.0.0.1:", ports[0])
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, RetryMaxAttempts: 1, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
	serve(e.T, fmt.Sprintf("weed server -dir . -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB 16 -volume.max 20 "+
		"-s3 -s3.port.iceberg 0 -s3.port %d -s3.port.grpc %d -master.port %d -master.port.grpc %d -volume.port %d -volume.port.grpc %d -filer.port %d -filer.port.grpc %d", ports...)+
		" -s3.config "+e.path("s3.json"), func() error {
		_, err := client.CreateBucket(e.Context(), &s3.CreateBucketInput{Bucket: new("runs")})
		return err
	})
	return "s3://runs?region=us-east-1&use_path_style=true&endpoint=" + endpoint
}

func TestClusterGivesTheLocalPatchesThoughProcessesAreKilled(t *testing.T) {
	e, seed := newEstate(t, ""), seedtest.Seed(t).String()
	names := []string{"one", "three", "eleven"}
	for _, name := range names {
		e.addGo(name)
	}
	e.batch("--seed", seed, "--runs", "local", "--out", "local-site")
	e.fleet(fmt.Sprintf("trusted_keys: [signing.pub]\ntemporal: {address: %q, store: %q, heartbeat_timeout: 5s}", startTemporal(t), startS3(e)))
	e.says(2, "signs with the fleet's key", "worker", "--signing-key", "none.key")

	doomed := e.start("worker", "--parallel", "1")
	coordinator := e.start("batch", "--seed", seed)
	doomed.await(": generate")
	e.start("worker", "--parallel", "1")
	must(t, doomed.Process.Kill())
	coordinator.await(`\[1/3\]`)
	must(t, coordinator.Process.Kill())
	_ = coordinator.Wait()
	attempts := 0
	for _, entry := range e.batch() {
		attempts += entry.Attempts
	}
	if counts := e.verified("out/runs"); attempts < 4 || !maps.Equal(counts, e.verified("local")) {
		t.Errorf("%d attempts left the runs %v", attempts, counts)
	}
	for _, name := range names {
		if patch := "/" + name + "/*/packet/example.com/" + name + "/tests.patch"; e.read("out/runs"+patch) != e.read("local"+patch) {
			t.Errorf("the patch of %s differs from the local runner's", name)
		}
	}
	e.says(0, "3 of 3 runs finished .3 unchanged", "batch")
	e.verified("out/runs")
}

func TestClusterKeepsAScheduleThroughASharedFolder(t *testing.T) {
	e := newEstate(t, "")
	e.addNPM("app")
	e.exits(0, "doctor")
	cluster := fmt.Sprintf("temporal: {address: %q, store: shared, heartbeat_timeout: 5s}\ntrusted_keys: [signing.pub]\n", startTemporal(t))
	e.fleet(cluster + "deadline: 2s")
	e.says(1, "(?s)1 not run.*reached its deadline", "batch")

	e.fleet(cluster + "schedule: {cron: '*/3 * * * * *', time_zone: Europe/Berlin}")
	e.exits(0, "doctor", "--signing-key", "stranger.key")
	stranger := e.start("worker", "--signing-key", "stranger.key")
	e.says(1, "its key is not among trusted_keys", "batch")
	must(t, stranger.Process.Signal(syscall.SIGTERM), stranger.Wait())

	e.start("worker")
	// The second process finds the schedule on the server already.
	for _, want := range []string{"1 of 1 run finished", "1 unchanged"} {
		p := e.start("schedule")
		p.await(want)
		must(t, p.Process.Signal(syscall.SIGTERM), p.Wait())
	}
	e.verified("out/runs")
}
