package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness/internal/model"
	"github.com/fleetproof/fleetproof/runs"
)

// Model is an OpenAI-compatible endpoint. Without a URL, no model is used.
type Model struct {
	URL, Key string
	Timeout  time.Duration // for one call
	// Settings needs an ID, budgets and a length of answers. Its digests are filled in.
	Settings runs.Model
}

func (m Model) open() (*model.Client, error) {
	switch {
	case m.URL == "" && m.Settings.ID == "":
		return nil, nil
	case m.URL == "" || m.Settings.ID == "":
		return nil, errors.New("a model needs both a url and a name")
	case filepath.IsAbs(m.Settings.ID):
		return nil, errors.New("the model's name is recorded, so it must not be a path; give it an alias on its server")
	}
	return model.NewClient(m.URL, m.Key, m.Settings, m.Timeout)
}

// modelSession is nil without a model. A replay has the original's settings and answers, and calls nothing.
func (r *run) modelSession() *model.Session {
	if r.record.Args.Model == nil {
		return nil
	}
	session := &model.Session{Settings: *r.record.Args.Model, Asker: r.model, Writer: r.env.Writer, Seed: r.request.Seed}
	if r.request.replayed != nil {
		session.Asker = model.Transcript{Run: r.request.replayed}
	}
	return session
}

// probeModel adds the model's probe to a self-check that has passed so far.
func probeModel(ctx context.Context, session *model.Session, record *runs.Selfcheck) (err error) {
	record.Model = runs.Probe{Status: runs.Pass}
	if record.Spend, err = session.Probe(ctx); err != nil {
		record.Passed, record.Model = false, runs.Probe{Status: runs.Fail, Reason: err.Error()}
		return fmt.Errorf("the model's probe failed: %w", err)
	}
	return nil
}

func (h *Harness) tryModel(ctx context.Context) error {
	client, err := h.config.Model.open()
	if err != nil {
		return err
	}
	scratch, remove, err := h.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	_, err = (&model.Session{Settings: client.Settings, Asker: client, Writer: runs.Reopen(scratch)}).Probe(ctx)
	return err
}
