package site

import (
	"path"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// A signature travels inside its page, because a page opened from disk cannot fetch a file.
type signature struct {
	Folder   string `json:"folder"`
	Envelope string `json:"envelope"`
	Key      string `json:"key"`
}

func (b *builder) addEvidence(run *runs.Run, verification runs.Verification, home string, addresses map[string]string) error {
	folder, err := runs.OpenFolder(run.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	document := report.Evidence(run, verification)
	document.Relink(func(file string) string { return addresses[file] })
	data := params{Parent: &parent{Title: report.Title(run), Page: "index.html"}, Story: &document}
	for _, statement := range verification.Statements {
		envelope, envelopeErr := folder.Read(path.Join(statement.Folder, runs.EnvelopeName))
		key, keyErr := folder.Read(path.Join(statement.Folder, runs.PublicKeyName))
		// The page already names a file that cannot be read.
		if envelopeErr == nil && keyErr == nil && b.Evidence != EvidenceNone {
			data.Signatures = append(data.Signatures, signature{statement.Folder, string(envelope), string(key)})
		}
	}
	return b.queue(path.Join(home, "evidence.html"), document.Title, "evidence", data)
}
