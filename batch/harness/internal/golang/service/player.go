package service

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/folder"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/gotool"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed"
	"github.com/fleetproof/fleetproof/batch/harness/internal/golang/sealed/plan"
	"github.com/fleetproof/fleetproof/batch/harness/internal/scenario"
	"github.com/fleetproof/fleetproof/sandbox"
)

// PlayerFiles are the tests that make the program's test binary a player.
func (p *Program) PlayerFiles() (map[string][]byte, error) {
	files, grpc := map[string][]byte{}, "nil"
	for name, content := range sealed.Files(p.Main.Module.Path, sealed.Service) {
		if path.Base(name) == "grpc.go" {
			if !slices.Contains(p.Imports, "google.golang.org/protobuf/encoding/protojson") || !slices.Contains(p.Imports, "google.golang.org/grpc") {
				continue
			}
			grpc = "(*testService).call"
		}
		name = path.Join(p.Main.Dir, "zz_fleetproof_"+strings.TrimSuffix(path.Base(name), ".go")+"_test.go")
		files[name] = bytes.Replace(content, []byte("package service\n"), []byte("package main_test\n"), 1)
	}
	imports, mints := map[string]string{}, ""
	for _, m := range p.mints() {
		for _, call := range m.calls {
			statements, _ := p.minting(call)
			mints += fmt.Sprintf("%q: func(s *testService) string {\n%sreturn token\n},\n", call, statements)
			imports[call[:strings.Index(call, ".")]] = m.importPath
		}
	}
	if imported := p.driverImport(); imported != "" && len(p.Offer.Databases) > 0 {
		imports["_"] = imported
	}
	own, err := p.external("", fmt.Sprintf(`var (
		serviceMain = %s.%s
		playDrivers = %#v
		playMints = map[string]func(*testService) string{%s}
		playCall func(*testService, string, string, ...string) *serviceResponse = %s
		playTop, playRepository = %q, %q
	)

	func TestMain(*testing.M) { playAll() }`,
		mainAlias, "FleetproofMain", p.drivers(), "\n"+mints, grpc, p.up(p.Main.Module.Dir), p.up(".")), imports)
	files[path.Join(p.Main.Dir, "zz_fleetproof_build_test.go")] = own
	files[path.Join(p.Main.Dir, "zz_fleetproof_main_test.go")] = p.internal("var FleetproofMain = main\n")
	return files, err
}

// A Player implements scenario.Player with a binary that has the PlayerFiles.
type Player struct {
	gotool.Binary
	Workshop *gotool.Workshop

	mu    sync.Mutex
	reads []string
}

// Reads gives what the plays have looked at in the repository.
func (p *Player) Reads() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(p.reads)))
}

// As package sealed/service has them.
type (
	batch struct {
		Scripts []*scenario.Script
		Jobs    []job
	}
	job struct {
		Script, Mutant int
		Judge          bool
		Zone           string // set if it is disturbed
	}
)

const (
	// Few enough that sandboxes end at about the same time, and enough to pay for putting a server's data back.
	mostPlaysAtOnce, processes = 16, 8
	playTime                   = 90 * time.Second
)

// playsAtOnce is how many plays one process gets. With PostgreSQL, each process first waits for the server and its migrations,
// which takes as long as several plays. So there is then only one for each core.
func playsAtOnce(plays []scenario.Play) int {
	shares := processes
	if len(plays) > 0 && plays[0].Script.Launch.Postgres != nil {
		shares = min(shares, runtime.GOMAXPROCS(0))
	}
	return min(mostPlaysAtOnce, len(plays)/shares+1)
}

// Play implements scenario.Player.
func (p *Player) Play(ctx context.Context, plays []scenario.Play) ([]scenario.Played, error) {
	scratch, err := p.Workshop.NewScratch()
	if err != nil {
		return nil, err
	}
	defer folder.Remove(scratch) //nolint:errcheck // what stays goes with the workspace
	chunks := slices.Collect(slices.Chunk(plays, playsAtOnce(plays)))
	var started []gotool.Process
	zones := zonesOf(plays)
	for i, chunk := range chunks {
		if err := gotool.WriteJSON(filepath.Join(scratch, fmt.Sprint("plays-", i)), batchOf(chunk, zones[i*len(chunks[0]):])); err != nil {
			return nil, err
		}
		started = append(started, gotool.Process{
			Env: []string{fmt.Sprint("FLEETPROOF_PLAYS=", sandbox.ScratchDir, "/plays-", i)}, Time: time.Duration(len(chunk)) * playTime,
		})
	}
	exits, reads, err := p.Workshop.RunApart(ctx, p.Binary, scratch, started)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.reads = append(p.reads, slices.DeleteFunc(reads, func(read string) bool { return read == plan.Everything })...)
	p.mu.Unlock()
	var all []scenario.Played
	for i, chunk := range chunks {
		played, err := readPlayed(scratch, fmt.Sprint("plays-", i, ".played"), len(chunk))
		if err != nil {
			return nil, &adapter.BuildError{Output: fmt.Sprintf("its test binary stopped, with exit code %d: %s",
				exits[i].ExitCode, gotool.Diagnostics(exits[i].Output))}
		}
		all = append(all, played...)
	}
	return all, nil
}

// zonesOf has the disturbed plays of each script take turns.
func zonesOf(plays []scenario.Play) []string {
	zones, turns := make([]string, len(plays)), map[*scenario.Script]int{}
	for i, play := range plays {
		if play.Disturbed {
			zones[i] = [...]string{"Pacific/Chatham", "Etc/GMT+12"}[turns[play.Script]%2]
			turns[play.Script]++
		}
	}
	return zones
}

func batchOf(plays []scenario.Play, zones []string) (b batch) {
	for i, play := range plays {
		if !slices.Contains(b.Scripts, play.Script) {
			b.Scripts = append(b.Scripts, play.Script)
		}
		b.Jobs = append(b.Jobs, job{slices.Index(b.Scripts, play.Script), play.Mutant, play.Judge, zones[i]})
	}
	return b
}

// readPlayed stays within scratch, since the repository's code could have put a link there.
func readPlayed(scratch, name string, plays int) ([]scenario.Played, error) {
	file, err := os.OpenInRoot(scratch, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	played, decoder := make([]scenario.Played, plays), json.NewDecoder(file)
	for i := range played {
		if err := decoder.Decode(&played[i]); err != nil {
			return nil, err
		}
		for j := range played[i].Replies {
			reply := &played[i].Replies[j]
			reply.Panic, reply.PanicAt = panicIn(reply.Log)
		}
	}
	return played, nil
}

var (
	// What net/http, the runtime and the frameworks' middleware write. gin puts the request between.
	panicMessages = []*regexp.Regexp{
		regexp.MustCompile(`(?s)\[Recovery\].*?panic recovered:\s.*?([^\n]+)\n/\S+\.go:\d+`),
		regexp.MustCompile(`(?i)(?:panic serving \S+|panic:|\[PANIC RECOVER\]|recovered from panic[^:]*:|fatal error:) +(.*)`),
	}
	ownFrame = regexp.MustCompile(`(?:^|[\s"]|\\[nt])` + gotool.SourceDir(".") + `/([\w./-]+\.go:\d+)`)
	colour   = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// panicIn gives the message of a panic that a service has logged, and the innermost line of the repository's code.
func panicIn(log string) (message, at string) {
	const longest = 200
	log = colour.ReplaceAllString(log, "")
	for _, pattern := range panicMessages {
		found := pattern.FindStringSubmatchIndex(log)
		// A service may log what a request has sent, but a panic comes with a stack.
		if found == nil || !strings.Contains(log[found[2]:], ".go:") {
			continue
		}
		message, _, _ = strings.Cut(strings.TrimSpace(log[found[2]:found[3]]), `\n`)
		stack := log[found[2]:]
		if i := strings.LastIndex(stack, "runtime/panic.go"); i >= 0 { // the frames before it only handle the panic
			stack = stack[i:]
		}
		for _, frame := range ownFrame.FindAllStringSubmatch(stack, -1) {
			if at == "" && !strings.Contains(frame[1], "fleetproof") {
				at = frame[1]
			}
		}
		return strings.ToValidUTF8(message[:min(len(message), longest)], ""), at
	}
	return "", ""
}
