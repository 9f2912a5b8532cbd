package site

import (
	"maps"
	"path"

	"github.com/fleetproof/fleetproof/runs"
)

// A signature travels inside its page, because a page opened from disk cannot fetch a file.
// Its files go in Base64, since HTML would change their line endings. One that is absent is empty.
type signature struct {
	Folder   string `json:"folder"`
	Envelope []byte `json:"envelope"`
	Key      []byte `json:"key"`
	LeftOut  bool   `json:"left_out"` // the page has no room for its files
}

// mostSignatureBytes is what one page carries of a run's envelopes and keys. An envelope with all its 1,024 subjects has about 300 KB.
const mostSignatureBytes = 4 << 20

// signatures has one for each statement. Those of a carried run are on its own page, and here only when something is wrong with it.
func signatures(run *runs.Run, verification runs.Verification) []signature {
	var all []signature
	room := mostSignatureBytes
	for _, statement := range verification.Statements {
		envelope, key := path.Join(statement.Folder, runs.EnvelopeName), path.Join(statement.Folder, runs.PublicKeyName)
		files := maps.Collect(run.Contents([]string{envelope, key}))
		s := signature{Folder: statement.Folder, LeftOut: true}
		if size := len(files[envelope]) + len(files[key]); size <= room {
			s, room = signature{Folder: statement.Folder, Envelope: files[envelope], Key: files[key]}, room-size
		}
		all = append(all, s)
	}
	if source := verification.Source; source != nil && !source.Holds() {
		for _, carried := range signatures(run.Source, *source) {
			carried.Folder += ", in the carried run"
			all = append(all, carried)
		}
	}
	return all
}
