package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/runs/limit"
)

// BatchFormat names the format of a batch's record.
const BatchFormat = "fleetproof/batch/v1"

// BatchesFolder holds one record for each batch, beside the repositories' folders.
const BatchesFolder = "batches"

// NotStarted is the status of a repository that its batch has not got to.
const NotStarted Status = "not-run"

// A Batch is one pass over a fleet. It is not signed: its runs are the evidence.
// The next batch reads only the start of the file, so its number, series and times stay ahead of the lists.
type Batch struct {
	Format string `json:"format"`
	ID     string `json:"id"` // starts with its time, so ids sort in order
	// Number is one more than that of any batch before it, so that batches keep their order when a clock is wrong.
	Number int `json:"number,omitempty"`
	// Fleet is the name of the fleet file, without its folder.
	Fleet string `json:"fleet,omitempty"`
	// Series is the ID of the first numbered batch of that fleet file in this folder. It tells fleets apart when folders are merged.
	Series   string    `json:"series,omitempty"`
	Seed     string    `json:"seed"`
	Runner   string    `json:"runner"`
	Status   Status    `json:"status"`
	Fresh    bool      `json:"fresh,omitempty"` // it carries nothing forward
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	Resumed  int       `json:"resumed"`
	Problems []string  `json:"problems,omitempty"` // of the batch as a whole
	Warnings []string  `json:"warnings,omitempty"` // unlike problems, they do not fail the batch
	Reviews  []string  `json:"reviews,omitempty"`  // what was proposed, and what feedback came
	Runs     []Entry   `json:"runs"`
	// Undiscovered means that discovery failed in part, so a repository that Runs lacks may still be in the fleet.
	Undiscovered bool `json:"undiscovered,omitempty"`
	// AdvisoriesOnly means that it looked the stored packages up again, and fetched no repository.
	AdvisoriesOnly bool `json:"advisories_only,omitempty"`
	// Decisions has a short digest of each entry that the file of decisions had as the batch began.
	Decisions []string `json:"decisions,omitempty"`
}

// An Entry is how one repository fared in a batch.
type Entry struct {
	Repository string   `json:"repository"`
	Status     Status   `json:"status"`
	Run        string   `json:"run,omitempty"` // its folder's name; empty if no run was completed
	Carried    bool     `json:"carried,omitempty"`
	Stopped    bool     `json:"stopped,omitempty"` // at its deadline, with work undone
	Attempts   int      `json:"attempts,omitempty"`
	Seconds    float64  `json:"duration_s,omitempty"`
	Summary    string   `json:"summary,omitempty"`
	Error      string   `json:"error,omitempty"`
	Warnings   []string `json:"warnings,omitempty"` // what a finished run could not do
	Team       string   `json:"team,omitempty"`
	Formerly   []string `json:"formerly,omitempty"` // earlier names, whose history is this repository's
}

// BatchID names a batch. It is finer than a second, since a batch of one quiet run takes less.
func BatchID(started time.Time) string {
	return strings.Replace(started.UTC().Format("20060102T150405.000Z"), ".", "", 1)
}

// BatchStart returns the second in which the batch of an id began, or zero if the id is not one of BatchID's.
func BatchStart(id string) time.Time {
	const second = "20060102T150405"
	started, _ := time.Parse(second, id[:min(len(id), len(second))])
	return started
}

// Save writes the record under root.
func (b *Batch) Save(root string) error {
	return writeJSON(filepath.Join(root, BatchesFolder, b.ID+".json"), b)
}

// BatchIDs lists the batches under root, oldest first.
func BatchIDs(root string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(root, BatchesFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if id, isRecord := strings.CutSuffix(entry.Name(), ".json"); isRecord && !entry.IsDir() {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// LoadBatch reads one record. Its errors name no path.
func LoadBatch(root, id string) (*Batch, error) {
	b := new(Batch)
	if err := readJSON(filepath.Join(root, BatchesFolder), id+".json", b); err != nil {
		return nil, err
	}
	if b.Format != BatchFormat || b.ID != id {
		return nil, fmt.Errorf("it is not the record of that batch in the format %s", BatchFormat)
	}
	return b, nil
}

func readJSON(dir, name string, record any) error {
	folder, err := OpenFolder(dir)
	if err != nil {
		return cause(err)
	}
	defer folder.Close()
	data, err := folder.Read(name)
	if err != nil {
		return err
	}
	return limit.Unmarshal(data, record)
}
