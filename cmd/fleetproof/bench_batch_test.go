//go:build bench

package main

import (
	"fmt"
	"os"
	"strconv"
	"testing"
)

func TestBenchKills(t *testing.T) { killBatches(t, 25) }

// TestBenchBatch times whole batches, site included. Each estate is new, so all start with equally cold caches.
func TestBenchBatch(t *testing.T) {
	size, err := strconv.Atoi(given(t, "ESTATE"))
	must(t, err)
	night := func(e estate, workers int) cost {
		args := []string{"batch", "--parallel", strconv.Itoa(workers)}
		if database := os.Getenv("FLEETPROOF_BENCH_OSV_DB"); database != "" {
			args = append(args, "--osv-db", database)
		}
		return measureCommand(t, e.command(args...))
	}
	estateOf := func(n int) estate {
		e := newEstate(t, "")
		for i := range n {
			e.addGo(fmt.Sprint("repository", i))
		}
		return e
	}
	night(estateOf(1), 1) // compiles the standard library, if no test has
	one, two := night(estateOf(size/10), 1), night(estateOf(size/10), 2)
	t.Logf("%d repositories, one worker: %s, cores %.0f%% busy", size/10, one.wall, one.busy)
	t.Logf("%d repositories, two workers: %s, %.2f times as fast, cores %.0f%% busy, %d MB", size/10, two.wall, one.over(two), two.busy, two.peakMB)
	e := estateOf(size)
	first, quiet := night(e, 2), night(e, 2)
	t.Logf("%d repositories, first night: %s, cores %.0f%% busy, %d MB", size, first.wall, first.busy, first.peakMB)
	t.Logf("%d repositories, unchanged night: %s, %.1f%% of the first, %d MB", size, quiet.wall, 100*quiet.over(first), quiet.peakMB)
	if counts := e.verified("out/runs"); len(counts) != size {
		t.Errorf("%d of %d repositories have runs", len(counts), size)
	}
}
