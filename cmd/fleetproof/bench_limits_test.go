//go:build bench

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

// TestBenchLimitsOfGrowth runs on modules of two sizes. It comes first, since a child's peak memory starts at its parent's.
func TestBenchLimitsOfGrowth(t *testing.T) {
	e := newEstate(t, "")
	var times, memory []float64
	for _, functions := range []int{3, 30, 300} { // the first warms the caches
		name, code := fmt.Sprint("m", functions), "package m\n"
		for i := range functions {
			code += fmt.Sprintf("func F%d(n int, s string) int {\n\tif n > %[1]d && len(s) < 3 {\n\t\treturn n - 1\n\t}\n\treturn n*2 + len(s)\n}\n", i)
		}
		e.commit(name, "go.mod", "module example.com/m\n\ngo 1.22\n", "m.go", code)
		started, cmd := time.Now(), e.command("run", "repositories/"+name, "-f", "fleet.yaml")
		output, err := cmd.CombinedOutput()
		must(t, err)
		t.Logf("%d functions: %s", functions, regexp.MustCompile(`finished in .*`).Find(output))
		times, memory = append(times, time.Since(started).Seconds()), append(memory, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	}
	t.Logf("30 and 300 functions: %.0f and %.0f s, %.1f times; %.0f and %.0f MB in the largest process, %.1f times", times[1], times[2], times[2]/times[1], memory[1], memory[2], memory[2]/memory[1])
}

// TestBenchLimitsOfInput gives each reader a hostile file, with 20 s and 1 GiB for its data.
func TestBenchLimitsOfInput(t *testing.T) {
	e := newEstate(t, "")
	must(t, os.CopyFS(e.path("v1"), os.DirFS(v1Folder)))
	folders, err := filepath.Glob(e.path("v1/" + v1Run))
	must(t, err)
	var keys strings.Builder
	for i := range 150_000 {
		fmt.Fprintf(&keys, "k%d: 1\n", i)
	}
	wide := `{"items": [` + strings.Repeat("{},", 20<<20) + "{}]}"
	capped := func(name, want, command string) {
		started := time.Now()
		e.matches(e.sh(".", "ulimit -d 1048576; timeout 20 "+os.Getenv("FLEETPROOF_BENCH_BINARY")+" "+command+" 2>&1 || true"), want)
		t.Logf("%s: %.1f s", name, time.Since(started).Seconds())
	}
	for _, c := range []struct{ file, content, want string }{
		{runs.WorklistFile, wide, "limit of 2000000 values"}, {runs.WorklistFile, strings.Repeat("[", 60<<20), "limit of 200 levels"},
		{runs.WorklistFile, strings.Repeat(" ", 65<<20), "limit of 64 MiB"}, {"attest/" + runs.EnvelopeName, wide, "not a DSSE envelope"},
		{"attest/p/udlm/job.yaml", "[" + strings.Repeat("0,", 30<<20), "limit of 256 KiB"},
	} {
		e.sh(".", "rm -rf runs site; mkdir runs; cp -r "+folders[0]+" runs/hostile")
		e.write("runs/hostile/"+c.file, c.content)
		capped("verify with "+c.want, "verification failed", "verify runs/hostile")
		capped("site with "+c.want, "The site is at", "site --runs runs --out site")
		e.matches(e.read("site/runs/hostile/index.html"), c.want)
	}
	for want, content := range map[string]string{
		"limit of 2 MiB": wide, "limit of 1000 keys": keys.String(), "limit of 200 levels": strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		"must be a single value": "runs: [" + strings.Repeat("0,", 1<<20-10) + "]",
	} {
		e.write("hostile.yaml", content)
		capped("a fleet file with "+want, want, "batch -f hostile.yaml")
	}
}
