package site

import (
	"path"

	"github.com/fleetproof/fleetproof/runs"
)

// A signature travels inside its page, because a page opened from disk cannot fetch a file.
type signature struct {
	Folder   string `json:"folder"`
	Envelope string `json:"envelope"`
	Key      string `json:"key"`
}

// signatures leaves out one whose files are not published.
func signatures(verification runs.Verification, files map[string][]byte) []signature {
	var all []signature
	for _, statement := range verification.Statements {
		envelope, key := files[path.Join(statement.Folder, runs.EnvelopeName)], files[path.Join(statement.Folder, runs.PublicKeyName)]
		if envelope != nil && key != nil {
			all = append(all, signature{statement.Folder, string(envelope), string(key)})
		}
	}
	return all
}
