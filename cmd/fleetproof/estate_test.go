package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// An estate is a folder of small repositories, in which tests start fleetproof as a process.
type estate struct {
	*testing.T
	dir string
	env []string
}

// newEstate has caches of its own, but for Go's, which take long to warm.
func newEstate(t *testing.T, settings string) estate {
	e := estate{T: t, dir: t.TempDir()}
	must(t, os.MkdirAll(sharedCache+"/go", 0o755), os.Mkdir(e.path("cache"), 0o700), os.Symlink(sharedCache+"/go", e.path("cache/go")))
	e.fleet(settings)
	e.advise("Go", "GO-1", "example.com/unused")
	e.advise("npm", "GHSA-1", "left-pad")
	return e
}

func (e estate) path(name string) string { return filepath.Join(e.dir, name) }

func (e estate) write(name, content string) {
	e.Helper()
	must(e.T, os.MkdirAll(filepath.Dir(e.path(name)), 0o755), os.WriteFile(e.path(name), []byte(content), 0o644))
}

func (e estate) read(pattern string) string {
	e.Helper()
	files, _ := filepath.Glob(e.path(pattern))
	if len(files) != 1 {
		e.Fatalf("%s matches %v", pattern, files)
	}
	content, err := os.ReadFile(files[0])
	must(e.T, err)
	return string(content)
}

// fleet discovers the folder of repositories, unless the settings list some.
func (e estate) fleet(settings string) {
	if !strings.Contains(settings, "repositories:") {
		settings += "\ndiscover: [{folders: repositories/*}]"
	}
	if !strings.Contains(settings, "cache_limit:") {
		settings += "\ncache_limit: 0" // or each run would measure the shared cache
	}
	e.write("fleet.yaml", settings+"\nosv_db: osv\nsandbox: bwrap\nsigning_key: signing.key\n")
}

// advise replaces an ecosystem's database by one advisory, for all versions of a package.
func (e estate) advise(ecosystem, id, name string) {
	e.adviseOn(time.Now().UTC().Format(time.DateOnly), ecosystem, id, name)
}

func (e estate) adviseOn(date, ecosystem, id, name string) {
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	w, err := archive.Create(id + ".json")
	must(e.T, err)
	fmt.Fprintf(w, `{"id": %q, "modified": "%sT00:00:00Z", "affected": [{"package": {"name": %q, "ecosystem": %q},
		"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}]}]}]}`, id, date, name, ecosystem)
	must(e.T, archive.Close())
	e.write("osv/osv-scalibr/"+ecosystem+"/all.zip", zipped.String())
}

// commit takes pairs of a path and its content.
func (e estate) commit(name string, files ...string) {
	e.Helper()
	for i := 0; i < len(files); i += 2 {
		e.write(filepath.Join("repositories", name, files[i]), files[i+1])
	}
	cmd := exec.CommandContext(e.Context(), "sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm change --allow-empty && git update-server-info")
	cmd.Dir, cmd.Env = e.path("repositories/"+name), []string{"PATH=" + os.Getenv("PATH")}
	must(e.T, os.MkdirAll(cmd.Dir, 0o755))
	if output, err := cmd.CombinedOutput(); err != nil {
		e.Fatalf("%v: %s", err, output)
	}
}

// addGo commits a module whose Share divides by zero.
func (e estate) addGo(name string) {
	e.commit(name, "go.mod", "module example.com/"+name+"\n\ngo 1.22\n", "m.go", fmt.Sprintf(`package m

// Fee is free from some amount on.
func Fee(amount int) int {
	if amount >= %d {
		return 0
	}
	return 5 + amount/10
}

func Share(total, people int) int { return total / people }
`, 100+len(name)))
}

// addNPM commits a repository that takes no time, since it gets no tests.
func (e estate) addNPM(name string) {
	e.commit(name, "package.json", "{}", "package-lock.json", `{"lockfileVersion": 3, "packages": {"node_modules/left-pad": {"version": "1.3.0"}}}`)
}

func (e estate) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(e.Context(), cmp.Or(os.Getenv("FLEETPROOF_BENCH_BINARY"), "fleetproof"), args...)
	cmd.Dir, cmd.SysProcAttr = e.dir, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + e.path("home"), "FLEETPROOF_CACHE=" + e.path("cache"), "GOPROXY=off", "GOFLAGS=-modcacherw",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
	}
	cmd.Env = append(append(cmd.Env, "GOGC="+os.Getenv("GOGC")), e.env...)
	return cmd
}

// exits runs fleetproof and expects that code. It returns stdout, and then stderr.
func (e estate) exits(code int, args ...string) (string, string) {
	e.Helper()
	var stdout, stderr strings.Builder
	cmd := e.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		e.Fatalf("%v ended with %v, want exit %d\n%s%s", args, err, code, &stdout, &stderr)
	}
	return stdout.String(), stderr.String()
}

// says is exits with a pattern that the output must match.
func (e estate) says(code int, pattern string, args ...string) {
	e.Helper()
	stdout, stderr := e.exits(code, args...)
	e.matches(stdout+stderr, pattern)
}

func (e estate) matches(text, pattern string) {
	e.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		e.Errorf("want %q in:\n%s", pattern, text)
	}
}

// batch runs one that succeeds, and returns its entries by repository.
func (e estate) batch(args ...string) map[string]runs.Entry {
	e.Helper()
	stdout, _ := e.exits(0, append([]string{"batch", "--json"}, args...)...)
	var record runs.Batch
	must(e.T, json.Unmarshal([]byte(stdout), &record))
	entries := map[string]runs.Entry{}
	for _, entry := range record.Runs {
		entries[entry.Repository] = entry
	}
	return entries
}

func folderOf(entry runs.Entry) string { return filepath.Join("out/runs", entry.Repository, entry.Run) }

// verified counts the runs under a folder by repository. Each must be finished, assessed and intact.
func (e estate) verified(root string) map[string]int {
	e.Helper()
	dirs, err := runs.Find(e.path(root))
	must(e.T, err)
	counts := map[string]int{}
	for _, dir := range dirs {
		run := runs.Examine(dir)
		counts[run.Record.Repository]++
		if v := evidence.Verify(run, nil); v.Trust != runs.Intact || run.Status() != runs.Finished || !run.Has(runs.AssessmentFile) {
			e.Errorf("%s is %s and %s: %s %v", dir, run.Status(), v.Trust, run.Record.Error, v.Problems)
		}
	}
	return counts
}

// contents returns every file under a folder.
func (e estate) contents(root string) map[string]string {
	files := map[string]string{}
	must(e.T, fs.WalkDir(os.DirFS(e.path(root)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(e.path(root), name))
			files[name] = string(content)
		}
		return err
	}))
	return files
}

// A process is fleetproof in the background.
type process struct {
	*exec.Cmd
	t     *testing.T
	lines chan string // of stdout and stderr
	seen  []string
}

func (e estate) start(args ...string) *process {
	p := &process{Cmd: e.command(args...), t: e.T, lines: make(chan string, 1<<16)}
	reader, writer, err := os.Pipe()
	p.Stdout, p.Stderr = writer, writer
	must(e.T, err, p.Start(), writer.Close())
	go func() {
		for scanner := bufio.NewScanner(reader); scanner.Scan(); {
			p.lines <- scanner.Text()
		}
		reader.Close()
		close(p.lines)
	}()
	e.Cleanup(func() { _ = p.Wait() }) // the test's context has killed it by then
	return p
}

// await reads on until a line matches.
func (p *process) await(pattern string) {
	p.t.Helper()
	for {
		select {
		case line, open := <-p.lines:
			if p.seen = append(p.seen, line); open && regexp.MustCompile(pattern).MatchString(line) {
				return
			} else if open {
				continue
			}
		case <-time.After(5 * time.Minute):
		}
		p.t.Fatalf("%v never said %q:\n%s", p.Args, pattern, strings.Join(p.seen, "\n"))
	}
}
