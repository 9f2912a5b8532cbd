// Package udlm writes, seals and reads records of the Universal Data Lifecycle
// Model (github.com/croadfeldt/udlm).
package udlm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cyberphone/json-canonicalization/go/src/webpki.org/jsoncanonicalizer"
	"go.yaml.in/yaml/v3"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/limit"
)

const (
	maxRecordBytes = 256 << 10
	maxStreamBytes = 16 << 20
)

// ErrTooLarge is Read's error for a stream past its limits.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d KiB for a record, or %d MiB for all", maxRecordBytes>>10, maxStreamBytes>>20)

// A Record is one fact about a run. Times are strings, because the seal is over their text.
type Record struct {
	RecordType   string     `yaml:"record_type"`
	State        string     `yaml:"state"`
	EntityUUID   string     `yaml:"entity_uuid"`
	RecordUUID   string     `yaml:"record_uuid"`
	TenantUUID   string     `yaml:"tenant_uuid"`
	ConformsTo   string     `yaml:"conforms_to"`
	ResourceType string     `yaml:"resource_type"`
	TypeVersion  string     `yaml:"type_version"`
	TypeRef      string     `yaml:"type_ref"`
	Handle       string     `yaml:"handle"`
	At           string     `yaml:"at"`
	TimeSource   string     `yaml:"time_source"`
	Fields       any        `yaml:"fields"`
	Origin       string     `yaml:"origin,omitempty"`
	IntentRef    string     `yaml:"intent_ref,omitempty"`
	RequestedRef string     `yaml:"requested_ref,omitempty"`
	Provider     string     `yaml:"provider,omitempty"`
	Outputs      any        `yaml:"outputs,omitempty"`
	Integrity    *Integrity `yaml:"integrity,omitempty"`
	// Recomputed is the head that the record's content gives. Only Read sets it.
	Recomputed string `yaml:"-"`
}

// Integrity is a record's seal, chained to the entity's previous record.
type Integrity struct {
	Head      string  `yaml:"head"`
	Previous  *string `yaml:"previous"`
	Algorithm string  `yaml:"algorithm"`
}

// Name identifies the record among a statement's subjects.
func (r Record) Name() string { return r.Handle + "@" + strings.ToLower(r.State) }

// PlainFields returns the single values among the fields of a record that was read, by dotted path.
func (r Record) PlainFields() map[string]string {
	plain := map[string]string{}
	var collect func(path string, value any)
	collect = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				collect(strings.TrimPrefix(path+"."+key, "."), inner)
			}
		case string, int, float64, bool:
			plain[path] = fmt.Sprint(value)
		}
	}
	collect("", r.Fields)
	return plain
}

// Seal sets the record's integrity. previous is the entity's prior record, or nil.
func (r *Record) Seal(previous *Record) error {
	r.Integrity = &Integrity{Algorithm: "sha256-jcs"}
	if previous != nil {
		r.Integrity.Previous = &previous.Integrity.Head
	}
	var node yaml.Node
	if err := node.Encode(r); err != nil {
		return err
	}
	var err error
	r.Integrity.Head, err = head(&node, r.Integrity.Previous)
	return err
}

// Write returns records as one YAML stream.
func Write(records []Record) ([]byte, error) {
	var stream bytes.Buffer
	encoder := yaml.NewEncoder(&stream)
	encoder.SetIndent(2)
	for _, record := range records {
		if err := encoder.Encode(record); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return stream.Bytes(), err
}

// Read parses a YAML stream and recomputes each record's head, over every
// field that it has and not only those that Record knows.
func Read(stream []byte) ([]Record, error) {
	// A parsed document takes a hundred times its size.
	for document := range bytes.SplitSeq(stream, []byte("\n---\n")) {
		if len(document) > maxRecordBytes || len(stream) > maxStreamBytes {
			return nil, ErrTooLarge
		}
	}
	var records []Record
	decoder := yaml.NewDecoder(bytes.NewReader(stream))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return records, nil
		} else if err = cmp.Or(err, limit.YAML(&node)); err != nil {
			return nil, err
		}
		var record Record
		if err := node.Decode(&record); err != nil {
			return nil, err
		}
		var previous *string
		if record.Integrity != nil {
			previous = record.Integrity.Previous
		}
		var err error
		if record.Recomputed, err = head(&node, previous); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
}

func head(node *yaml.Node, previous *string) (string, error) {
	keepTimesAsText(node)
	var fields map[string]any
	if err := node.Decode(&fields); err != nil {
		return "", err
	}
	delete(fields, "integrity")
	loose, err := json.Marshal(map[string]any{"previous": previous, "record": fields})
	if err != nil {
		return "", err
	}
	canonical, err := jsoncanonicalizer.Transform(loose)
	return runs.Digest(canonical), err
}

func keepTimesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepTimesAsText(child)
	}
}
