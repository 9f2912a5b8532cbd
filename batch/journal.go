package batch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fleetproof/fleetproof/runs"
)

// A batch's record and its seed's file grow with the fleet, so a batch writes them whole only this many times.
// In between, each result is added to a journal, where it outlasts a kill.
const checkpointsInBatch = 50

const journalSuffix = ".journal"

// A journalLine is how one repository fared, and what its run adds to the seed's file.
type journalLine struct {
	Entry runs.Entry     `json:"entry"`
	Uses  []runs.SeedUse `json:"seed_uses,omitempty"`
}

func journalFile(root, id string) string {
	return filepath.Join(root, runs.BatchesFolder, "."+id+journalSuffix)
}

// keep puts a result on disk. The caller holds b.mu.
func (b *Batch) keep(line journalLine) error {
	if b.unsaved = append(b.unsaved, line); len(b.unsaved)*checkpointsInBatch >= len(b.record.Runs) {
		return b.checkpoint()
	}
	data, err := json.Marshal(line)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(journalFile(b.Runs, b.ID()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	// The line break comes first, so that a line which a full disk cut short spoils no other.
	_, err = file.Write(append([]byte("\n"), data...))
	return errors.Join(err, file.Sync(), file.Close())
}

// checkpoint saves the record, with all that the journal holds. The caller holds b.mu, or is alone.
func (b *Batch) checkpoint() error {
	err := replaceJournal(b.Runs, &b.record, b.unsaved)
	if err == nil {
		b.unsaved = nil
	}
	return err
}

// replaceJournal takes a record that has the lines' entries already. After a kill at any point it can be repeated.
func replaceJournal(root string, record *runs.Batch, lines []journalLine) error {
	seeds := runs.SeedRecord{Format: runs.SeedFormat, Seed: record.Seed}
	for _, line := range lines {
		seeds.Uses = append(seeds.Uses, line.Uses...)
	}
	if len(seeds.Uses) > 0 {
		// Finished work is stored even while the batch is being stopped.
		if _, err := runs.AddSeedRecord(context.Background(), root, seeds); err != nil {
			return err
		}
	}
	if err := record.Save(root); err != nil {
		return err
	}
	if err := os.Remove(journalFile(root, record.ID)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// recoverJournals completes the records of killed batches, whether or not one of them is resumed.
func recoverJournals(root string) (problems []string) {
	files, _ := os.ReadDir(filepath.Join(root, runs.BatchesFolder)) // saving the new record will say what is wrong
	for _, file := range files {
		name, isJournal := strings.CutSuffix(file.Name(), journalSuffix)
		if id := strings.TrimPrefix(name, "."); isJournal && recoverJournal(root, id) != nil {
			problems = append(problems, "the last results of batch "+id+" could not be added to its record and its seed's file; they stay in "+file.Name())
		}
	}
	return problems
}

func recoverJournal(root, id string) error {
	data, err := os.ReadFile(journalFile(root, id))
	if err != nil {
		return err
	}
	record, err := runs.LoadBatch(root, id)
	if err != nil {
		return err
	}
	var lines []journalLine
	positions := positionsOf(record.Runs)
	for text := range bytes.Lines(data) {
		var line journalLine
		if json.Unmarshal(text, &line) != nil {
			continue // it was cut short, so nobody was told that it is kept
		}
		if i, planned := positions[line.Entry.Repository]; planned {
			record.Runs[i], lines = line.Entry, append(lines, line)
		}
	}
	return replaceJournal(root, record, lines)
}

func positionsOf(entries []runs.Entry) map[string]int {
	positions := make(map[string]int, len(entries))
	for i, entry := range entries {
		positions[entry.Repository] = i
	}
	return positions
}
