// Command keep adds the seed of a failed test run to a seed store. Its arguments are the folder of runs and make's target.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/seed"
)

func main() {
	s, err := seed.Parse(os.Getenv("FLEETPROOF_TEST_SEED"))
	if err != nil {
		log.Fatal(err)
	}
	root, target := os.Args[1], os.Args[2]
	head, _ := exec.Command("git", "rev-parse", "HEAD").Output() // an archive has none
	use := runs.SeedUse{
		Repository: "fleetproof", RunID: "make " + target, Head: strings.TrimSpace(string(head)), Started: time.Now().UTC(),
		Status: runs.Failed, Versions: map[string]string{"go": runtime.Version()},
	}
	if _, err := runs.AddSeedRecord(context.Background(), root, runs.SeedRecord{Format: runs.SeedFormat, Seed: s.String(), Uses: []runs.SeedUse{use}}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("The seed is kept in %s. To repeat: FLEETPROOF_TEST_SEED=%s make %s\n", filepath.Join(root, runs.SeedsFolder), s, target)
}
