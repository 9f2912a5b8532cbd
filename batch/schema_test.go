package batch

import (
	"cmp"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func fleetSchema(t *testing.T) *jsonschema.Schema {
	schema, err := jsonschema.NewCompiler().Compile("../docs/fleet.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestTheSchemaHasTheKeysThatTheReaderHas(t *testing.T) {
	var compare func(*jsonschema.Schema, reflect.Type)
	compare = func(schema *jsonschema.Schema, goType reflect.Type) {
		if goType.Kind() == reflect.Slice && goType.Elem().Kind() == reflect.Struct {
			compare(schema.Items2020, goType.Elem())
		}
		if goType.Kind() != reflect.Struct {
			return
		}
		properties := map[string]*jsonschema.Schema{}
		maps.Copy(properties, schema.Properties)
		maps.Copy(properties, cmp.Or(schema.Ref, schema).Properties)
		keys, types := keysOf(goType)
		if described := slices.Sorted(maps.Keys(properties)); !slices.Equal(described, slices.Sorted(slices.Values(keys))) {
			t.Fatalf("for %s the schema has %v, and the reader %v", goType, described, keys)
		}
		for i, key := range keys {
			compare(properties[key], types[i])
		}
	}
	compare(fleetSchema(t), reflect.TypeFor[Fleet]())
}

func TestTheSchemaAndTheReaderAgree(t *testing.T) {
	manual, err := os.ReadFile("../docs/fleet-file.md")
	if err != nil {
		t.Fatal(err)
	}
	valid := map[string]bool{
		string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(manual)[1]): true,
		cleanFleet: true, cleanFleet + "defaults: {rerun_after: 0}": true, cleanFleet + "deadline: 30": false, cleanFleet + "defaults: {taem: a}": false,
		"discover: [{github: a, gitlab: b}]": false, "repositories: [{name: a}]": false, "runs: a": false, cleanFleet + "gate: {require: [G14]}": false,
		cleanFleet + "defaults: {env: {PORT: 8080, DEBUG: true}, setup: [make], services: []}": true,
		cleanFleet + "defaults: {env: [A=1]}":                                                  false, cleanFleet + "defaults: {env: {A: [1]}}": false, cleanFleet + "defaults: {setup: make}": false,
		cleanFleet + "cache_limit: 1.5GiB": true, cleanFleet + "cache_limit: 0": true, cleanFleet + "cache_limit: 20": false,
		cleanFleet + "defaults: {target: code, proof_budget: 0}": true, cleanFleet + "defaults: {target: tests}": false, cleanFleet + "defaults: {proof_budget: 5}": false,
	}
	for content, want := range valid {
		var document any
		if err := yaml.Unmarshal([]byte(content), &document); err != nil {
			t.Fatal(err)
		}
		_, readerErr := parse([]byte(content), ".")
		if schemaErr := fleetSchema(t).Validate(document); (schemaErr == nil) != want || (readerErr == nil) != want {
			t.Errorf("%s\nthe schema says %v, and the reader %v", content, schemaErr, readerErr)
		}
	}
}
