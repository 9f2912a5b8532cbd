package runs

import (
	jsonv2 "github.com/go-json-experiment/json"

	"github.com/fleetproof/fleetproof/runs/limit"
)

// A snapshot holds at most so much, which is many times a usual run. Further files are read each time that they are asked for.
const snapshotBytes = 32 << 20

// A snapshot holds the files of one run as they were first read. A nil one holds none.
type snapshot struct {
	files map[string][]byte
	size  int
	known map[string]bool // the records that have no field which this version lacks
}

// Snapshot is Examine for a reader that goes on to verify and copy the run, in one goroutine. Each file is then read once,
// so the bytes that are decoded, verified and copied are the same.
func Snapshot(dir string) *Run {
	return examine(dir, func(dir string) (*Run, error) {
		return loadWith(dir, &snapshot{files: map[string][]byte{}, known: map[string]bool{}})
	})
}

// Open opens the run's folder. The caller must Close it.
func (r *Run) Open() (*Folder, error) {
	folder, err := OpenFolder(r.Dir)
	if err == nil {
		folder.snapshot = r.snapshot
	}
	return folder, err
}

// KnownWhole reports whether Snapshot has decoded a record, and met no field that this version does not know.
func (r *Run) KnownWhole(file string) bool { return r.snapshot != nil && r.snapshot.known[file] }

func (s *snapshot) get(file string) ([]byte, bool) {
	if s == nil {
		return nil, false
	}
	content, held := s.files[file]
	return content, held
}

func (s *snapshot) hold(file string, content []byte) {
	if s != nil && s.size+len(content) <= snapshotBytes {
		s.files[file], s.size = content, s.size+len(content)
	}
}

// decodeWhole decodes a file that the snapshot holds, and notes it as known. It returns nil for anything less than a valid
// record with only known fields.
func decodeWhole[T any](s *snapshot, file string) *T {
	content, held := s.get(file)
	if !held || limit.JSON(content) != nil {
		return nil
	}
	// This is the standard library's next decoder, which takes half the time. It accepts nothing that today's would read otherwise.
	record := new(T)
	if jsonv2.Unmarshal(content, record, jsonv2.RejectUnknownMembers(true)) != nil {
		return nil
	}
	s.known[file] = true
	return record
}
