package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	infer "github.com/google/jsonschema-go/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fleetproof/fleetproof/runs"
)

var update = flag.Bool("update", false, "write docs/schemas again")

const schemaFolder = "../../docs/schemas/"

// A lookup holds another, so the outer one needs a type of its own.
type lookup runs.Lookup

// schemas holds each kind of record: its name, the files that hold one, and its type.
var schemas = []struct {
	name, files string
	record      any
}{
	{"run", `/run\.json`, runs.Record{}}, {"run-index", `/run-index\.json`, runs.Index{}}, {"selfcheck", `/selfcheck\.json`, runs.Selfcheck{}},
	{"worklist", `/worklist\.json`, runs.Worklist{}}, {"lookup", `/intake/vulns\.json`, lookup{}}, {"pipeline", `/analyze/pipeline\.json`, runs.Pipeline{}},
	{"environment", `/environment\.json`, runs.Environment{}}, {"upgrades", `/upgrades\.json`, runs.Upgrades{}},
	{"change", `/change\.json`, runs.Change{}},
	{"facts", `/facts\.json`, runs.Facts{}}, {"api", `/api\.new\.json`, runs.API{}}, {"exposures", `/analyze/.*/vulns\.json`, runs.Exposures{}},
	{"usage", `/usage\.json`, runs.Usage{}}, {"manifest", `/manifest\.json`, runs.Manifest{}}, {"model", `/model\.json`, runs.ModelWork{}},
	{"model-call", `/model-calls/\d+\.json`, runs.ModelCall{}}, {"results", `/results\.json`, runs.Results{}}, {"proofs", `/proofs\.json`, runs.Proofs{}},
	{"mutation", `/mutation\.json`, runs.Mutation{}}, {"relevance", `/relevance\.json`, runs.Relevance{}}, {"sandbox", `/sandbox\.json`, runs.SandboxRecord{}},
	{"coverage", `/coverage\.json`, runs.Coverage{}}, {"triage", `/triage(/pipeline)?\.json`, runs.Triage{}}, {"accounting", `/accounting\.json`, runs.Accounting{}},
	{"accounting-summary", `/accounting-summary\.json`, runs.AccountingSummary{}}, {"packet", `/packet\.json`, runs.Packet{}},
	{"provenance", `/MANIFEST\.json`, runs.Provenance{}}, {"attest", `/attest\.json`, runs.Attestation{}}, {"assess", `/assess\.json`, runs.Assessment{}},
	{"carried", `/carried\.json`, runs.Carried{}}, {"nights", `/nights\.json`, runs.Fold{}}, {"pruned", `/pruned\.json`, runs.Pruned{}}, {"proposal", `/proposal\.json`, runs.Offer{}},
	{"acceptance", `/acceptance\.json`, runs.Acceptance{}}, {"batch", `/batches/\w+\.json`, runs.Batch{}}, {"seeds", `/seeds/[\w-]+\.json`, runs.SeedRecord{}},
}

// Others define these formats, or only fleetproof itself reads them.
var withoutSchema = regexp.MustCompile(`/(statement\b.*|.*\.(cdx|openvex)\.json|(starting-)?cases\.json|(subjects|units|real-calls|messages/\w+)\.json)$`)

func TestThePublishedSchemasAreThoseOfTheRecords(t *testing.T) {
	for _, s := range schemas {
		schema, err := infer.ForType(reflect.TypeOf(s.record), &infer.ForOptions{TypeSchemas: map[reflect.Type]*infer.Schema{reflect.TypeFor[json.RawMessage](): {}, reflect.TypeFor[runs.Lookup](): {Type: "object", Ref: "#"}}})
		must(t, err)
		allowMore(schema)
		schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "fleetproof's "+s.name+" record"
		want, err := json.MarshalIndent(schema, "", " ")
		if must(t, err); *update {
			must(t, os.WriteFile(schemaFolder+s.name+".schema.json", append(want, '\n'), 0o644))
		}
		if published, _ := os.ReadFile(schemaFolder + s.name + ".schema.json"); !bytes.Equal(bytes.TrimSpace(published), want) {
			t.Errorf("the schema of %s is out of date; run this test with -update", s.name)
		}
	}
}

// allowMore lets a later release add fields.
func allowMore(schema *infer.Schema) {
	if schema == nil {
		return
	}
	if schema.Properties != nil {
		schema.AdditionalProperties = nil
	}
	for _, inner := range append(slices.Collect(maps.Values(schema.Properties)), schema.Items, schema.AdditionalProperties) {
		allowMore(inner)
	}
}

// conform validates every record under a folder of runs against its published schema.
func conform(root string) error {
	compiler, compiled := jsonschema.NewCompiler(), map[*regexp.Regexp]*jsonschema.Schema{}
	for _, s := range schemas {
		compiled[regexp.MustCompile(s.files+"$")] = compiler.MustCompile(schemaFolder + s.name + ".schema.json")
	}
	return filepath.WalkDir(root, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".json" || withoutSchema.MatchString(file) {
			return err
		}
		content, readErr := os.ReadFile(file)
		document, parseErr := jsonschema.UnmarshalJSON(bytes.NewReader(content))
		for files, schema := range compiled {
			if files.MatchString(file) {
				if err := errors.Join(readErr, parseErr, schema.Validate(document)); err != nil {
					return fmt.Errorf("%s: %w", file, err)
				}
				return nil
			}
		}
		return fmt.Errorf("%s has no schema", file)
	})
}
