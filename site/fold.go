package site

import (
	"path"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
)

// addNights tells the story of a fold that verifies. Its record may hold inputs that tell a dependency's versions apart, so only EvidenceAll copies it.
func (r runPages) addNights() (report.Document, []report.Digest, error) {
	var story report.FoldStory
	var digests []report.Digest
	for night, verification := range r.Policy.Nights(r.run, r.verification) {
		if r.Evidence != EvidenceAll {
			redact(night)
		}
		digests = append(digests, story.Add(night, verification))
		if night.Source != nil {
			r.addresses[night.Cite(runs.StoryFile)] = rootFrom(path.Join(r.home, "index.html")) + path.Join(r.homeOf(night.Source.Dir), "index.html")
		}
	}
	for file, content := range r.run.Contents(r.run.Files) {
		if r.Evidence != EvidenceAll || uncopyable(r.run, file) != "" {
			continue
		}
		r.addresses[file] = rawAddress(file)
		if err := r.out.write(rawPath(file), content); err != nil {
			return report.Document{}, nil, err
		}
	}
	return story.Document(r.run, r.verification), digests, nil
}
