//go:build go1.21 && linux

package service

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The harness passes a batch of plays in a file, and reads a line of JSON for each from that name with playedSuffix.
const playsVariable, playedSuffix = "FLEETPROOF_PLAYS", ".played"

// These are the types of package scenario.
type (
	playScript struct {
		Launch playLaunch
		Steps  []playStep
	}
	playLaunch struct {
		Settings, Files, Rows []string
		Ports                 map[string]int
		SQLite                string
		Postgres              *struct {
			URL, Variable, Migrations string
			Copy                      bool
		}
	}
	playStep struct {
		Method, Path, Body string
		Headers            []string
		Checks             []struct{ Kind, Key, Value string }
		Keeps              []struct{ Name, Kind, Key string }
	}
	playJob struct {
		Script, Mutant int
		Judge          bool
		Zone           string // set if it is disturbed
	}
	playResult struct {
		Start           playReply
		Listening       []string
		SQLite, Strayed string
		Replies         []playReply
		Verdict         *playVerdict
	}
	playVerdict struct {
		Step   int
		Checks []int
		Stuck  bool
	}
	playReply struct {
		Status, Length, Millis       int
		Headers, Values              map[string]string
		Body                         []byte
		Failure, Log                 string
		Late, Ended, Chance, Outside bool
		Hits                         []int
	}
)

const (
	// A test waits far longer, so that a slow machine does not fail what was quick here.
	playStartTime, playMutantStartTime, playStepTime = 30 * time.Second, 6 * time.Second, 2 * time.Second
	// Steps that take over playSlowStep may use up playSlowSteps between them.
	playSlowStep, playSlowSteps = 500 * time.Millisecond, 5 * time.Second
	playLongestBody             = 64 << 10
)

func playAll() {
	var batch struct {
		Scripts []playScript
		Jobs    []playJob
	}
	content, err := os.ReadFile(os.Getenv(playsVariable))
	playMust(err)
	playMust(json.Unmarshal(content, &batch))
	results, err := os.Create(os.Getenv(playsVariable) + playedSuffix)
	playMust(err)
	for _, job := range batch.Jobs {
		playMust(json.NewEncoder(results).Encode(playOne(batch.Scripts[job.Script], job)))
	}
	playMust(results.Close())
}

func playMust(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func playOne(script playScript, job playJob) (result playResult) {
	t := new(playTest)
	defer t.end()
	w := &playWatch{t: t, job: job}
	ends := len(script.Steps) == 1 && script.Steps[0].Method == "EXIT"
	result.Start = w.during(func() { result.Listening = w.launch(script.Launch, ends) })
	if result.Start.Failure != "" {
		result.Verdict = &playVerdict{Step: -1, Stuck: result.Start.Late}
		return result
	}
	var slow time.Duration
	for i, step := range script.Steps {
		reply, failed := w.perform(step)
		if job.Judge && (reply.Failure != "" || len(failed) > 0) {
			return playResult{Verdict: &playVerdict{Step: i, Checks: failed, Stuck: reply.Late}}
		}
		if took := time.Duration(reply.Millis) * time.Millisecond; took > playSlowStep {
			slow += took
		}
		if result.Replies = append(result.Replies, reply); reply.Ended || slow > playSlowSteps && !job.Judge {
			break
		}
	}
	if job.Judge {
		return playResult{}
	}
	result.SQLite, result.Strayed = w.sqlite(), w.strayed()
	return result
}

// launch does what the printed startService does.
func (w *playWatch) launch(l playLaunch, ends bool) (listening []string) {
	s := newTestService(w.t)
	w.service, s.patience = s, playStepTime
	s.copyFiles(playTop, l.Files...)
	if p := l.Postgres; p != nil {
		w.database(serviceSetting(p.Variable, p.URL), p.Migrations, p.Copy)
	} else if l.SQLite != "" {
		s.useSQLite(playDrivers["sqlite"], l.SQLite)
	}
	var ports []string
	for name, fixed := range l.Ports {
		if ports = append(ports, name); fixed != 0 {
			s.usePort(strings.Trim(name, "{}"), strconv.Itoa(fixed))
		}
	}
	if w.start(l.Settings); ends {
		return nil
	}
	if listening = w.waitFor(ports); len(l.Rows) > 0 {
		s.execute(l.Rows...)
	}
	return listening
}

// playMigrated has the URL of a database to copy, by its migrations.
var playMigrated = map[string]string{}

// database is quicker than a test's, since the server's data is put back anyway: it migrates once, and drops nothing.
func (w *playWatch) database(address, migrations string, asCopy bool) {
	s := w.service
	create := func(address string, asCopy bool) {
		s.createDatabase(playDrivers["postgres"], address, asCopy)
		w.t.cleanups = w.t.cleanups[:len(w.t.cleanups)-1]
	}
	if migrations == "" {
		create(address, asCopy)
		return
	}
	if playMigrated[migrations] == "" {
		create(address, false)
		s.migrate(filepath.Join(playRepository, migrations))
		playMigrated[migrations] = s.values["databaseURL"]
	}
	create(playMigrated[migrations], true)
}

func (w *playWatch) perform(step playStep) (_ playReply, failed []int) {
	s, r := w.service, new(serviceResponse)
	reply := w.during(func() {
		switch step.Method {
		case "GRPC":
			r = playCall(s, step.Path, step.Body, step.Headers...)
		case "SQL":
			r = &serviceResponse{service: s, body: playQuery(s, step.Body)}
		case "MINT":
			r = &serviceResponse{service: s, body: []byte(playMints[step.Path](s))}
		case "EXIT":
			r = s.exit()
		default:
			r = s.send(step.Method, step.Path, step.Body, step.Headers...)
		}
	})
	if reply.Failure != "" {
		return reply, nil
	}
	for i := 0; w.job.Judge && i < len(step.Checks); i++ {
		if check := step.Checks[i]; w.t.failure(func() { playCheck(r, check.Kind, check.Key, check.Value) }) != "" {
			failed = append(failed, i)
		}
	}
	reply.Status, reply.Length, reply.Body = r.status, len(r.body), r.body[:min(len(r.body), playLongestBody)]
	reply.Headers, reply.Values = map[string]string{}, map[string]string{}
	for name, values := range r.header {
		reply.Headers[name] = strings.Join(values, ", ")
	}
	for name, value := range s.values {
		reply.Values[name] = value
	}
	for _, keep := range step.Keeps {
		if missing := w.t.failure(func() { playKeep(r, keep.Name, keep.Kind, keep.Key) }); w.job.Judge && missing != "" {
			reply.Failure = missing
		}
	}
	return reply, failed
}

func playCheck(r *serviceResponse, kind, key, value string) {
	switch number, _ := strconv.Atoi(value); kind {
	case "status":
		r.wantStatus(number)
	case "header":
		r.wantHeader(key, value)
	case "json":
		r.wantJSON(value)
	case "field":
		r.wantField(key, value)
	case "body":
		r.wantBody(value)
	case "text":
		r.wantText(value)
	case "length":
		r.wantLength(number)
	}
}

func playKeep(r *serviceResponse, name, kind, key string) {
	switch kind {
	case "field":
		r.keepField(name, key)
	case "header":
		r.keepHeader(name, key)
	case "cookie":
		r.keepCookie(name, key)
	case "body":
		r.keepBody(name)
	}
}

// A playTest takes the place of a test, for the helper's sake.
type playTest struct {
	testing.TB
	said     string
	cleanups []func()
}

// failure returns what some code would have failed a test with.
func (t *playTest) failure(code func()) (said string) {
	t.said = ""
	defer func() {
		if raised := recover(); raised != nil {
			t.said = fmt.Sprint(raised)
		}
		said = t.said
	}()
	code()
	return ""
}

func (t *playTest) end() {
	for i := len(t.cleanups) - 1; i >= 0; i-- {
		t.failure(t.cleanups[i])
	}
}

func (t *playTest) TempDir() string {
	dir, err := os.MkdirTemp("", "service")
	playMust(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (t *playTest) Helper()                           {}
func (t *playTest) Failed() bool                      { return false }
func (t *playTest) Cleanup(cleanup func())            { t.cleanups = append(t.cleanups, cleanup) }
func (t *playTest) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (t *playTest) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (t *playTest) Errorf(format string, args ...any) { t.said = fmt.Sprintf(format, args...) }
