package attest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fleetproof/fleetproof/batch/harness/internal/stage"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/udlm"
	"github.com/fleetproof/fleetproof/runs/seed"
)

// A resource is a UDLM type, and the file that holds its records.
type resource struct{ name, version, file string }

var (
	job             = resource{"Job", "1.0.0", "job"}
	softwarePackage = resource{"SoftwarePackage", "0.2.1", "software-package"}
	vulnerability   = resource{"Vulnerability", "0.2.1", "vulnerability"}
	testEvidence    = resource{"TestEvidence", "0.2.0", "test-evidence"}
	vexStatement    = resource{"VexStatement", "0.1.0", "vex-statement"}
)

type (
	jobFields struct {
		Parameters jobParameters `yaml:"parameters"`
		Targets    []string      `yaml:"targets"`
	}
	jobParameters struct{ Repository, Head, Mode, Seed string }
	jobOutputs    struct {
		Started   string `yaml:"started_at"`
		Completed string `yaml:"completed_at"`
		Results   struct {
			RunID    string `yaml:"run_id"`
			Produced int    `yaml:"tests_produced"`
			Flaky    int    `yaml:"flaky"`
		}
	}
	packageFields       struct{ PURL, Name, Version string }
	vulnerabilityFields struct{ ID string }
	testFields          struct {
		TestID   string `yaml:"test_id"`
		Subject  string `yaml:"subject_ref"`
		Job      string `yaml:"job_ref"`
		Category string
		Result   struct{ Outcome string }
		File     string `yaml:"file_path"`
		Digest   string `yaml:"file_digest"`
	}
	vexFields struct {
		Vulnerability string `yaml:"vulnerability_ref"`
		Subject       string `yaml:"subject_ref"`
		Status, Basis string
	}
)

// A ledger collects one package's records.
type ledger struct {
	run   runs.Record
	seed  seed.Seed
	pkg   *runs.Package
	files map[string][]udlm.Record
}

func writeRecords(env *stage.Env, p *runs.Package, provenance runs.Provenance) ([]udlm.Record, error) {
	l := &ledger{run: env.Run.Record, seed: env.Seed, pkg: p, files: map[string][]udlm.Record{}}
	subject := l.add(softwarePackage, "Discovered", p.Package+"@"+p.Version, stage.Now(), packageFields{p.PURL, p.Package, p.Version}).Handle
	if p.Results != nil {
		l.addTests(subject, provenance)
	}
	for _, exposure := range p.Drafts() {
		issue := l.add(vulnerability, "Discovered", exposure.ID, stage.Now(), vulnerabilityFields{exposure.ID}).Handle
		l.add(vexStatement, "Intent", env.Run.Record.Repository+"/"+exposure.ID, stage.Now(), vexFields{issue, subject, exposure.Status, exposure.Basis})
	}
	return l.write(env.Writer)
}

func (l *ledger) addTests(subject string, provenance runs.Provenance) {
	run := l.run
	name, fields := run.RunID+"/"+l.pkg.Package, jobFields{jobParameters{run.Repository, run.Head, run.Mode, run.Seed}, []string{subject}}
	requested := l.add(job, "Requested", name, run.Started, fields).RecordUUID
	outputs := jobOutputs{Started: timestamp(run.Started), Completed: timestamp(l.pkg.Packet.Generated)}
	outputs.Results.RunID, outputs.Results.Produced, outputs.Results.Flaky = run.RunID, len(provenance.Records), l.pkg.Results.Counts.Flaky
	realized := l.add(job, "Realized", name, l.pkg.Packet.Generated, fields)
	realized.RequestedRef, realized.Provider, realized.Outputs = requested, "fleetproof", outputs
	for _, test := range provenance.Records {
		fields := testFields{TestID: test.TestID, Subject: subject, Job: realized.Handle, Category: test.Category, File: test.File, Digest: test.FileDigest}
		fields.Result.Outcome = "passed"
		l.add(testEvidence, "Intent", test.TestID, stage.Now(), fields)
	}
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// add returns the new record, which is valid until the next of its type is added.
func (l *ledger) add(r resource, state, name string, at time.Time, fields any) *udlm.Record {
	handle := path.Join("fleetproof", r.file, name)
	l.files[r.file] = append(l.files[r.file], udlm.Record{
		RecordType: strings.ToLower(state) + "_record", State: state, Handle: handle, At: timestamp(at), TimeSource: "harness-clock",
		// One thing keeps one entity id across runs; each record of it has its own.
		EntityUUID: uuid.NewSHA1(uuid.NameSpaceURL, []byte(handle)).String(), RecordUUID: l.recordID(handle, state, at),
		TenantUUID: uuid.NewSHA1(uuid.NameSpaceURL, []byte("fleetproof")).String(), ConformsTo: "udlm/0.1",
		ResourceType: r.name, TypeVersion: r.version, TypeRef: fmt.Sprintf("https://udlm.dev/registry/udlm/0.1/class/%s/%s", r.name, r.version),
		Fields: fields,
	})
	return &l.files[r.file][len(l.files[r.file])-1]
}

// recordID is a UUIDv7 whose random part comes from the seed.
func (l *ledger) recordID(handle, state string, at time.Time) string {
	stream := l.seed.Stream("udlm", l.run.Repository, l.pkg.Folder, handle, state)
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:8], uint64(at.UnixMilli())<<16|0x7000|stream.Uint64()>>52)
	binary.BigEndian.PutUint64(id[8:], 1<<63|stream.Uint64()>>2)
	return id.String()
}

func (l *ledger) write(w *runs.Writer) ([]udlm.Record, error) {
	var all []udlm.Record
	for _, file := range slices.Sorted(maps.Keys(l.files)) {
		records := l.files[file]
		for i := range records {
			var previous *udlm.Record
			if i > 0 && records[i-1].Handle == records[i].Handle {
				previous = &records[i-1]
			}
			if err := records[i].Seal(previous); err != nil {
				return nil, err
			}
		}
		stream, err := udlm.Write(records)
		if err == nil {
			err = w.File(path.Join(l.pkg.Path(runs.UDLMFolder), file+".yaml"), stream)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, records...)
	}
	return all, nil
}
