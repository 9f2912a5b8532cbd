package harness

import (
	"errors"
	"fmt"

	"github.com/fleetproof/fleetproof/report"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/runs/evidence"
)

// checkpoint stores run.json, and reads the folder back for the next stage and for the story so far.
func (r *run) checkpoint() error {
	if err := r.env.JSON(runs.RecordFile, r.record); err != nil {
		return err
	}
	if err := r.reload(); err != nil {
		return err
	}
	return r.tell(runs.Verification{Trust: runs.EvidenceMissing})
}

func (r *run) reload() (err error) {
	if r.env.Run, err = runs.Load(r.env.Dir()); err == nil && len(r.env.Run.Damage) > 0 {
		err = fmt.Errorf("%s cannot be read back: %s", r.env.Run.Damage[0].File, r.env.Run.Damage[0].Detail)
	}
	return err
}

func (r *run) tell(verification runs.Verification) error {
	story, _ := report.Story(r.env.Run, verification, nil)
	return errors.Join(
		r.env.File(runs.StoryFile, story.Markdown(runs.StoryFile)),
		r.env.JSON(runs.IndexFile, report.Index(r.env.Run)),
	)
}

// conclude signs the folder, and then derives the assessment and the story from what a reader would see.
func (r *run) conclude() (*runs.Run, error) {
	if err := r.checkpoint(); err != nil {
		return nil, err
	}
	if err := r.signer.SignRun(r.env.Writer); err != nil {
		return nil, err
	}
	if err := r.reload(); err != nil {
		return nil, err
	}
	verification := evidence.Verify(r.env.Run, nil)
	assessment := report.Assess(r.env.Run, verification)
	err := errors.Join(
		r.env.JSON(runs.AssessmentFile, assessment),
		r.env.File(runs.AssessmentTextFile, report.AssessmentText(r.env.Run, assessment).Markdown(runs.AssessmentTextFile)),
	)
	if err == nil {
		err = r.reload() // so that the catalogue lists the assessment
	}
	if err != nil {
		return nil, err
	}
	return r.env.Run, r.tell(verification)
}
