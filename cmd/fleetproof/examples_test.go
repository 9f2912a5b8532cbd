package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/sandbox/sandboxtest"
)

// A setup is one of docs/examples, with a git host and a mirror of OSV on loopback.
type setup struct {
	estate
	host       string
	mirrorDown *atomic.Bool
}

// newSetup has a fleet file that sets nothing but its repository, which takes the token if one is given.
func newSetup(t *testing.T, token string) setup {
	s := setup{estate: newEstate(t, ""), mirrorDown: new(atomic.Bool)}
	s.addNPM("app")
	s.advise("PyPI", "PYSEC-1", "unused")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch isGit := strings.HasPrefix(r.URL.Path, "/repositories/"); {
		case isGit && password != token:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case !isGit && s.mirrorDown.Load():
			http.NotFound(w, r)
		default:
			http.FileServer(http.Dir(s.dir)).ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.host = server.URL
	s.write("fleet.yaml", "repositories: [{url: '"+s.host+"/repositories/app/.git'}]")
	s.env = []string{"FLEETPROOF_OSV_MIRROR=" + s.host + "/osv/osv-scalibr", "DOCKER_HOST=unix://" + s.path("no-engine.sock"), "PATH=" + s.path("bin") + ":" + os.Getenv("PATH")}
	return s
}

func example(t *testing.T, name string) []byte {
	content, err := os.ReadFile("../../docs/examples/" + name)
	must(t, err)
	return content
}

// shell runs a script as CI runners do.
func (s setup) shell(dir, script string, env ...string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, append(env, s.env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// twoNights wants an advisory found on the first night, and on the second, with the mirror down, a quiet night that still knows of it.
func (s setup) twoNights(night func() (log, runs, site string)) {
	for i, want := range []string{"1 of 1 run finished, in", "1 of 1 run finished .1 unchanged"} {
		log, runs, site := night()
		s.matches(log, want)
		s.matches(log, "app: finished.* 1 (open )?advisory")
		s.matches(s.read(site+"/index.html"), "app")
		if counts := s.verified(runs); !maps.Equal(counts, map[string]int{"app": i + 1}) {
			s.Errorf("night %d left the runs %v", i+1, counts)
		}
		s.mirrorDown.Store(true)
	}
}

// freshRunner leaves a new home, and a checkout with nothing in it but the fleet file and the cached paths.
func (s setup) freshRunner(cached []string) (checkout, home string) {
	checkout, home = s.path("checkout"), s.TempDir()
	s.write("next/fleet.yaml", s.read("fleet.yaml"))
	for _, path := range cached {
		if _, err := os.Stat(filepath.Join(checkout, path)); err == nil {
			must(s.T, os.CopyFS(s.path("next/"+path), os.DirFS(filepath.Join(checkout, path))))
		}
	}
	must(s.T, os.RemoveAll(checkout), os.Rename(s.path("next"), checkout))
	return checkout, "HOME=" + home
}

func (s setup) newKey() string {
	s.shell(s.dir, "openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out secret")
	return s.read("secret")
}

func variables(values map[string]string, expand func(string) string) (env []string) {
	for name, value := range values {
		env = append(env, name+"="+expand(value))
	}
	return env
}

func TestTheGitHubExampleWorksNightAfterNight(t *testing.T) {
	skipIfShort(t)
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct {
				Uses, Run string
				Env, With map[string]string
			}
		}
	}
	must(t, yaml.Unmarshal(example(t, "github-actions.yml"), &workflow))
	job, s := workflow.Jobs["batch"], newSetup(t, "")
	// Podman stands in for the runner's Docker, and this build for the one that go install would fetch.
	sandboxtest.StartEngine(t)
	s.env = append(s.env, "DOCKER_HOST="+os.Getenv("DOCKER_HOST"))
	s.write("bin/gh", "#!/bin/sh\n")
	must(t, os.Chmod(s.path("bin/gh"), 0o755))
	secrets := strings.NewReplacer("${{ secrets.FLEETPROOF_SIGNING_KEY }}", s.newKey())
	paths := map[string]string{}
	for _, step := range job.Steps {
		action, _, _ := strings.Cut(step.Uses, "@")
		paths[action] = step.With["path"]
	}
	if paths["actions/cache/save"] != paths["actions/cache/restore"] {
		t.Errorf("a cache is restored only to the paths that it was saved from: %v", paths)
	}
	s.twoNights(func() (log, runs, site string) {
		checkout, home := s.freshRunner(strings.Fields(paths["actions/cache/save"]))
		for _, step := range job.Steps {
			if !strings.HasPrefix(step.Run, "go install") {
				log += s.shell(checkout, step.Run, append(append(variables(job.Env, secrets.Replace), variables(step.Env, secrets.Replace)...), home)...)
			}
		}
		return log, "checkout/out/runs", "checkout/" + paths["actions/upload-pages-artifact"]
	})
}

func TestTheGitLabExampleWorksNightAfterNight(t *testing.T) {
	slow(t)
	var pipeline struct {
		Batch, Pages struct {
			Variables map[string]string
			Cache     struct{ Paths []string }
			Script    []string
		}
	}
	must(t, yaml.Unmarshal(example(t, "gitlab-ci.yml"), &pipeline))
	s := newSetup(t, "s3cret")
	key := s.newKey()
	s.twoNights(func() (log, runs, site string) {
		checkout, home := s.freshRunner(pipeline.Batch.Cache.Paths)
		s.write("checkout.tmp/FLEETPROOF_SIGNING_KEY", key)
		env := variables(pipeline.Batch.Variables, strings.NewReplacer("$$", "$", "$CI_SERVER_URL", s.host).Replace)
		env = append(env, home, "GITLAB_TOKEN=s3cret", "FLEETPROOF_SIGNING_KEY="+s.path("checkout.tmp/FLEETPROOF_SIGNING_KEY"))
		return s.shell(checkout, strings.Join(append(pipeline.Batch.Script, pipeline.Pages.Script...), "\n"), env...), "checkout/out/runs", "checkout/public"
	})
}

// `make test-guest` has systemd itself start the unit.
func TestTheSystemdExampleWorksForAnAccountWithNoHome(t *testing.T) {
	slow(t)
	s := newSetup(t, "")
	unit := strings.NewReplacer("/usr/local/bin/", "", "/var/", s.path("var")+"/", "/etc/fleetproof", s.dir).Replace(string(example(t, "fleetproof.service")))
	env, script := []string{"HOME=/dev/null/home"}, "" // which not even root can make
	for line := range strings.Lines(unit) {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "StateDirectory":
			for folder := range strings.FieldsSeq(value) {
				must(t, os.MkdirAll(s.path("var/lib/"+folder), 0o755))
			}
		case "Environment":
			env = append(env, strings.Fields(value)...)
		case "ExecStartPre", "ExecStart":
			if command, mayFail := strings.CutPrefix(value, "-"); mayFail {
				value = "! " + command // so that the shell goes on
			}
			script += value
		}
	}
	s.twoNights(func() (log, runs, site string) {
		return s.shell("/", script, env...), "var/lib/fleetproof/runs", "var/lib/fleetproof/site"
	})
}
