//go:build cluster

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed/seedtest"
)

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
	e.fleet(fmt.Sprintf("trusted_keys: [signing.pub]\ntemporal: {address: %q, store: %q, heartbeat_timeout: 5s}", startTemporal(t).address, startS3(e)))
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

	// The worker takes the stored results from the store, and the commit changes no file.
	e.commit("one")
	night := runs.Examine(e.path(folderOf(e.batch()["one"])))
	if reuse := night.Packages[0].Results.Reuse; reuse == nil || len(reuse.Reused) != 1 {
		t.Errorf("after a commit it reused %+v", reuse)
	}
	e.verified("out/runs")
}

func TestClusterGoesFromPartToPartThoughProcessesAreKilled(t *testing.T) {
	e, server := newEstate(t, ""), startTemporal(t)
	want := map[string]int{}
	// More failing cases than the 2 MB that Temporal takes in one step.
	stored := runs.SeedRecord{Format: runs.SeedFormat, Seed: seedtest.Seed(t).String()}
	for i := range 9 {
		use := runs.SeedUse{Repository: fmt.Sprint("app", i)}
		for n := range 40 {
			use.Failing = append(use.Failing, runs.FailingCase{Package: "app", Crash: runs.Crash{Symbol: fmt.Sprint("F", n), Args: json.RawMessage("[]"), Message: strings.Repeat("x", 15<<10)}})
		}
		e.addNPM(use.Repository)
		want[use.Repository], stored.Uses = 1, append(stored.Uses, use)
	}
	_, err := runs.AddSeedRecord(t.Context(), e.path("out/runs"), stored)
	must(t, err)
	e.exits(0, "doctor")
	e.fleet(fmt.Sprintf("temporal: {address: %q, store: shared, heartbeat_timeout: 5s}\ntrusted_keys: [signing.pub]", server.address))

	coordinator, doomed := e.start("batch"), e.start("worker", "--parallel", "2")
	for range 4 { // a part has three runs
		doomed.await(": selfcheck")
	}
	must(t, doomed.Process.Kill())
	coordinator.await(`\[1/9\]`)
	must(t, coordinator.Process.Kill())
	_ = coordinator.Wait()
	e.start("worker", "--parallel", "2")
	attempts := 0
	for _, entry := range e.batch() {
		attempts += entry.Attempts
	}
	if counts := e.verified("out/runs"); attempts <= len(want) || !maps.Equal(counts, want) {
		t.Errorf("%d attempts left the runs %v", attempts, counts)
	}
	histories := server.histories()
	if len(histories) != 4 {
		t.Errorf("want the batch and three parts, got %v", histories)
	}
	for _, h := range histories {
		if h.Events == 0 || h.Bytes == 0 || h.Bytes > 64<<10 {
			t.Errorf("the history of %s has %d events and %d bytes", h.Execution.WorkflowID, h.Events, h.Bytes)
		}
	}
}

func TestClusterKeepsAScheduleThroughASharedFolder(t *testing.T) {
	e := newEstate(t, "")
	e.addNPM("app")
	e.exits(0, "doctor")
	cluster := fmt.Sprintf("temporal: {address: %q, store: shared, heartbeat_timeout: 5s}\ntrusted_keys: [signing.pub]\n", startTemporal(t).address)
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

func TestClusterTellsTheOperatorOfAScheduledBatchThatEndsEarly(t *testing.T) {
	e, server, in := newEstate(t, ""), startTemporal(t), &inbox{arrived: map[string][]string{}}
	hooks := httptest.NewServer(in)
	defer hooks.Close()
	e.env = []string{"OPERATOR=" + hooks.URL + "/operator"}
	e.addNPM("app")
	// The test starts each batch itself. With no worker, none gets far.
	settings := fmt.Sprintf("temporal: {address: %q, store: shared}\nschedule: {cron: '0 0 29 2 *'}\nnotify: [{operator: true, webhook_env: OPERATOR}]", server.address)
	e.fleet(settings)
	keeper := e.start("schedule")
	trigger := func() {
		// Temporal names a scheduled workflow after the second in which it falls due, and starts only one of a name.
		time.Sleep(time.Second)
		server.do("schedule", "trigger", "--schedule-id", "fleetproof-schedule", "--overlap-policy", "AllowAll")
	}

	keeper.await("Temporal starts the batches")
	e.fleet(settings + "\nworkers: 2")
	trigger()
	keeper.await("the batch failed")
	in.want(e, "/operator", "A batch could not begin.*workers")

	e.fleet(settings)
	trigger()
	terminated := server.awaitBatch("")
	server.do("workflow", "terminate", "--workflow-id", terminated)
	keeper.await("the batch failed")
	in.want(e, "/operator", "", "did not finish.*terminated")

	// Without the mark the next batch is a new one, whose end is news.
	must(t, os.Remove(e.path("out/runs/batches/.open")))
	trigger()
	server.awaitBatch(terminated)
	must(t, keeper.Process.Signal(syscall.SIGTERM), keeper.Wait())
	in.want(e, "/operator", "", "", "did not finish: the process that keeps the schedule was stopped")
}

func TestClusterLooksUpOnlyTheAdvisories(t *testing.T) {
	e := newEstate(t, "")
	e.addWeb("cart", "1.3.0")
	e.publishFlaws(flaw{"GHSA-1", "left-pad", "HIGH", "Pads"})
	e.exits(0, "doctor")
	e.fleet(fmt.Sprintf("repositories: [{url: repositories/cart}]\ntemporal: {address: %q, store: shared}\ntrusted_keys: [signing.pub]", startTemporal(t).address))
	e.start("worker")
	e.batch()

	must(t, os.Rename(e.path("repositories"), e.path("away")))
	e.publishFlaws(flaw{"GHSA-1", "left-pad", "HIGH", "Pads"}, flaw{"GHSA-2", "@shop/frame", "LOW", "Frames leak"})
	if night := runs.Examine(e.path(folderOf(e.batch("--advisories-only")["cart"]))); night.Carried == nil || !night.Carried.Unfetched {
		t.Errorf("the worker's run carries %+v", night.Carried)
	}
	e.wantStandings("cart GHSA-1 high open", "cart GHSA-2 low open")
	e.verified("out/runs")

	// A worker that cannot have the last run fails the repository, and does not fetch it instead.
	must(t, os.Rename(e.path("away"), e.path("repositories")), os.RemoveAll(e.path("shared/cart")))
	e.says(1, "cart: .*no finished run has listed its packages", "batch", "--advisories-only")
}
