package evidence

import (
	"bytes"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	intoto "github.com/in-toto/attestation/go/v1"

	"github.com/fleetproof/fleetproof/runs"
)

// Another harness signs only a few of its files, so it is held to less. These tell our runs from its folders.

// looksOurs goes by any trace of our format, since run.json may have been edited.
func looksOurs(run *runs.Run) bool {
	const prefix = "fleetproof/"
	return strings.HasPrefix(run.Record.Format, prefix) || run.Index != nil && strings.HasPrefix(run.Index.Format, prefix) ||
		slices.ContainsFunc(run.Files, func(file string) bool {
			dir, name := path.Split(file)
			return name == runs.BundleName || file == runs.CarriedFile ||
				dir == runs.AttestFolder+"/" && slices.Contains([]string{runs.StatementName, runs.EnvelopeName, runs.PublicKeyName}, name)
		})
}

func signedAsOurs(statement *intoto.Statement) bool {
	for _, entry := range statement.GetPredicate().GetFields()["configuration"].GetListValue().GetValues() {
		if entry.GetStructValue().GetFields()["name"].GetStringValue() == runs.Format {
			return true
		}
	}
	return statement.GetPredicateType() == runType || slices.Contains(slices.Collect(maps.Values(addendumTypes)), statement.GetPredicateType())
}

var ourFolder = regexp.MustCompile(`^\d{8}T\d{6}Z-([0-9a-f]+)$`)

// borrowedSignature reports whether a folder is named like a run of ours, and holds a statement about some other run.
func borrowedSignature(run *runs.Run, payload []byte) bool {
	dir, _ := filepath.Abs(run.Dir) // it has just been read
	name := ourFolder.FindStringSubmatch(filepath.Base(dir))
	return name != nil && !bytes.Contains(payload, []byte(`"`+name[1]+`"`))
}
