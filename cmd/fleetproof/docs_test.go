package main

import (
	"bufio"
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/fleetproof/fleetproof/batch"
)

func manual(t *testing.T) map[string]string {
	files, err := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, file := range append(files, "../../README.md") {
		content, readErr := os.ReadFile(file)
		must(t, err, readErr)
		pages[file] = string(content)
	}
	return pages
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// Each page's commands run in order, in an estate that has had one batch. RUN is billing's run.
func TestTheCommandsOfTheManualWork(t *testing.T) {
	slow(t)
	prepared := newEstate(t, "")
	prepared.addGo("billing")
	prepared.addNPM("cart")
	prepared.sh(".", "mv repositories/* .; git clone -q --bare billing billing.git; git -C billing remote add origin ../billing.git; mkdir work; cp -r osv work")
	prepared.write("work/fleet.yaml", "repositories: [{url: ../billing}, {url: ../cart}]\nschedule: {cron: '0 0 1 1 *'}\n")
	e := estate{t, prepared.path("work"), []string{
		"FLEETPROOF_OSV_DB=osv", "FLEETPROOF_SANDBOX=bwrap", "FLEETPROOF_SIGNING_KEY=signing.key", "FLEETPROOF_CACHE=" + prepared.path("cache"),
	}}
	run := folderOf(e.batch()["billing"])
	makefile, err := os.ReadFile("../../Makefile")
	must(t, err)
	pages := manual(t)
	for _, file := range slices.Sorted(maps.Keys(pages)) {
		for _, block := range blocks(pages[file], "sh") {
			if strings.HasPrefix(block, "jq ") {
				e.matches(e.sh(run, block), "Verified OK")
			}
			for line := range strings.Lines(block) {
				line, _, _ = strings.Cut(strings.NewReplacer("out/runs/billing/RUN", run, "RUN", run, "localhost:8080", "localhost:0").Replace(line), "#")
				switch words := strings.Fields(strings.ReplaceAll(line, "'", "")); {
				case len(words) < 2:
				case words[0] == "make":
					e.matches(string(makefile), "(?m)^"+words[1]+":")
				case path.Base(words[0]) != "fleetproof", words[1] == "demo", words[1] == "worker": // the last two have tests of their own
				case words[1] == "schedule", slices.Contains(words, "--serve"):
					e.staysUp(words[1:]...)
				case words[1] == "init":
					e.exits(0, append(words[1:], "-f", "another.yaml")...)
				default:
					e.exits(0, words[1:]...)
				}
			}
		}
	}
}

func (e estate) staysUp(args ...string) {
	e.Helper()
	cmd := e.command(args...)
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	must(e.T, err, cmd.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	e.matches(line, "is due at|until you press")
	must(e.T, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
}

func TestTheManualHasEveryFlagAndNoBrokenLinkOrFleetFile(t *testing.T) {
	pages := manual(t)
	eachCommand(commands(), func(command *cli.Command) {
		words := []string{command.Name}
		for _, flag := range command.Flags {
			words = append(words, "--"+flag.Names()[0])
		}
		for _, word := range words {
			if !regexp.MustCompile("[` \\[]" + word + `\b`).MatchString(pages["../../docs/commands.md"]) {
				t.Errorf("docs/commands.md lacks %s, of %s", word, command.Name)
			}
		}
	})
	for file, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(file), cmp.Or(link[1], filepath.Base(file)))
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s has the broken link %s", file, link[0])
			}
		}
		for _, block := range blocks(page, "yaml") {
			e := estate{T: t, dir: t.TempDir()}
			if e.write("decisions.yaml", ""); strings.HasPrefix(block, "- advisory:") {
				e.write("decisions.yaml", block)
				block = "decisions: decisions.yaml\n"
			}
			if !strings.Contains(block, "repositories:") {
				block += "repositories: [{url: billing}]\n"
			}
			e.write("fleet.yaml", block)
			fleet, err := batch.Load(e.path("fleet.yaml"))
			if err == nil {
				_, err = fleet.Security()
			}
			if err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestBashCompletesCommandsAndFlags(t *testing.T) {
	e := newEstate(t, "")
	script, _ := e.exits(0, "completion", "bash")
	e.write("complete.bash", script+`COMP_WORDS=(fleetproof "$@"); COMP_CWORD=$#; _fleetproof; echo "${COMPREPLY[*]}"`)
	for typed, want := range map[string]string{"pr": "propose prune", "seeds c": "collect", "propose RUN --dr": "--dry-run", "db update --ec": "--ecosystem", "verify ou": ""} {
		if got := e.sh(".", "bash complete.bash "+typed); got != want {
			t.Errorf("%s completes as %q, want %q", typed, got, want)
		}
	}
}
