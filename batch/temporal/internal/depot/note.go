package depot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"path"

	"gocloud.dev/blob"

	"github.com/fleetproof/fleetproof/runs"
)

// Far above a request with all its failing cases, or the names of any fleet.
const maxNoteBytes = 64 << 20

// PutNote stores a value that is too large for Temporal's history, and returns the key that stands for it there.
func (d *Depot) PutNote(ctx context.Context, batch string, value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	key := path.Join(runs.BatchesFolder, batch, noteName(data))
	if err := d.bucket.WriteAll(ctx, key, data, &blob.WriterOptions{ContentType: "application/json"}); err != nil {
		return "", fmt.Errorf("writing %s to the store: %w", key, err)
	}
	return key, nil
}

// GetNote reads a value back. Its key holds its digest, so whoever can write to the store cannot change what a worker runs.
func (d *Depot) GetNote(ctx context.Context, key string, value any) error {
	var data []byte
	object, err := d.bucket.NewReader(ctx, key, nil)
	if err == nil {
		defer object.Close()
		data, err = io.ReadAll(io.LimitReader(object, maxNoteBytes))
	}
	if err != nil {
		return fmt.Errorf("fetching %s from the store: %w", key, err)
	}
	if noteName(data) != path.Base(key) {
		return fmt.Errorf("%s in the store has been changed", key)
	}
	return json.Unmarshal(data, value)
}

func noteName(data []byte) string { return fmt.Sprintf("%x.json", sha256.Sum256(data)) }
