package evidence

import (
	"path"
	"slices"

	intoto "github.com/in-toto/attestation/go/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence/internal/sigstore"
	"github.com/fleetproof/fleetproof/runs/limit"
)

// cosign refuses a statement with more subjects than this.
const mostSubjects = 1024

// spill moves the subjects that do not fit into a list beside the statement, and makes that list the last subject.
func spill(w *runs.Writer, folder string, subjects []*intoto.ResourceDescriptor) ([]*intoto.ResourceDescriptor, error) {
	if len(subjects) <= mostSubjects {
		return subjects, nil
	}
	list, err := sigstore.Canonical(&intoto.Statement{Subject: subjects[mostSubjects-1:]})
	if err != nil {
		return nil, err
	}
	file := path.Join(folder, runs.SubjectsName)
	return append(slices.Clone(subjects[:mostSubjects-1]), subject(file, runs.Digest(list))), w.File(file, list)
}

// checkSubjects compares all that a statement signs. A list counts only if it is the one that was signed.
func (v *verifier) checkSubjects(dir string, subjects []*intoto.ResourceDescriptor) (checked []runs.Subject) {
	for _, signed := range subjects {
		name, match := signed.GetName(), v.checkSubject(dir, signed)
		checked = append(checked, runs.Subject{Name: name, Match: match})
		if name != path.Join(dir, runs.SubjectsName) || match != runs.Matching {
			continue
		}
		var list intoto.Statement
		if data, _ := v.read(name); limit.JSON(data) != nil || protojson.Unmarshal(data, &list) != nil {
			v.problem(name, runs.Differing, "is not a list of subjects")
		}
		for _, listed := range list.GetSubject() {
			checked = append(checked, runs.Subject{Name: listed.GetName(), Match: v.checkSubject(dir, listed)})
		}
	}
	return checked
}

// knowsAllSubjects is false without a signature, or without the list that it signs.
func knowsAllSubjects(statement runs.SignedStatement) bool {
	list := path.Join(statement.Folder, runs.SubjectsName)
	return len(statement.Subjects) > 0 &&
		!slices.ContainsFunc(statement.Subjects, func(s runs.Subject) bool { return s.Name == list && s.Match != runs.Matching })
}
