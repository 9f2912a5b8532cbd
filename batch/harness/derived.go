package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// checkpoint stores run.json, and reads the folder back for the next stage and for the story so far.
func (r *run) checkpoint() (err error) {
	if err := r.env.JSON(runs.RecordFile, r.record); err != nil {
		return err
	}
	if r.env.Run, err = runs.Load(r.env.Dir()); err != nil {
		return err
	}
	if damage := r.env.Run.Damage; len(damage) > 0 {
		return fmt.Errorf("%s cannot be read back: %s", damage[0].File, damage[0].Detail)
	}
	return tell(r.env.Run, runs.Verification{Trust: runs.EvidenceMissing})
}

func tell(run *runs.Run, verification runs.Verification) error {
	story, _ := report.Story(run, verification, nil)
	w := runs.Reopen(run.Dir)
	return errors.Join(w.File(runs.StoryFile, story.Markdown(runs.StoryFile)), w.JSON(runs.IndexFile, report.Index(run)))
}

// conclude signs the folder, and then derives the rest.
func (r *run) conclude() (*runs.Run, error) {
	if err := r.env.JSON(runs.RecordFile, r.record); err != nil {
		return nil, err
	}
	if err := r.signer.SignRun(r.env.Writer); err != nil {
		return nil, err
	}
	return derive(r.env.Dir())
}

// Rederive writes a signed run's assessment, story and index again. A kill can come between signing and those.
func Rederive(dir string) error {
	_, err := derive(dir)
	return err
}

// derive works from what a reader would see.
func derive(dir string) (*runs.Run, error) {
	run, err := runs.Load(dir)
	if err != nil {
		return nil, err
	}
	verification := evidence.Verify(run, nil)
	assessment, w := report.StoredAssessment(run, verification), runs.Reopen(dir)
	if run.Idle() { // there are so many of these that each file counts
		story, _ := report.Story(run, verification, nil)
		err := errors.Join(w.JSON(runs.AssessmentFile, assessment), w.File(runs.StoryFile, story.Markdown(runs.StoryFile)))
		return runs.Examine(dir), err
	}
	// So that the catalogue lists them.
	run.Files = append(run.Files, runs.AssessmentFile, runs.AssessmentTextFile, runs.StoryFile, runs.IndexFile)
	slices.Sort(run.Files)
	run.Files = slices.Compact(run.Files)
	return run, errors.Join(
		w.JSON(runs.AssessmentFile, assessment),
		w.File(runs.AssessmentTextFile, report.AssessmentText(run, assessment).Markdown(runs.AssessmentTextFile)),
		tell(run, verification),
	)
}
